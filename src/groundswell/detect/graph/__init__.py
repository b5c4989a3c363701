"""The parts of the graph scan: the searches, their kernels and their calibration."""
