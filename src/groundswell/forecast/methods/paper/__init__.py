"""The ten methods of Zhao et al. (TKDE 2017, section 6.1.3).

Where they depart from the paper:
- They are tuned on blocks of time, since shuffled folds leak.
- Counts are skewed and noisy, so features are their logarithms, of one period or the mean of seven.
- In rMTFL and CMTFL, a location with only one outcome gets the mean weights of the others. Sharing only which features
  are used would teach it nothing.
- DQEF and the LASSO give probabilities, so that all methods are scored alike.
- The solvers are those of `multitask`, which are faster than FISTA and hard thresholding on counts.
"""
