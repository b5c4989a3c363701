"""The graph scan beside three baselines: how well it recovers planted clusters, its false alarms, and its speed.

With GROUNDSWELL_DATA it also scans the published WikiVote cases and the map of US counties.
"""

import argparse
import sys

import networkx as nx
import numpy as np
import scipy.sparse as sp
from common import DATA, measure, measure_process, show
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from groundswell import GraphScanner

SHIFTS = (1.5, 2, 3, 4, 5)
SEED = 2014


def from_edges(edges):
    names, numbers = np.unique(edges, return_inverse=True)
    one_way = sp.csr_array((np.ones(len(edges), bool), numbers.reshape(edges.shape).T), shape=(len(names),) * 2)
    return one_way + one_way.T


def plant(graph, size, shape, rng):
    """A random walk's first nodes, or a blob that adds a random neighbour at a time."""
    while True:
        node = rng.integers(graph.shape[0])
        members, beside = {node}, []
        for _ in range(100 * size):
            around = graph.indices[graph.indptr[node] : graph.indptr[node + 1]]
            beside = around if shape == "walk" else [other for other in (*beside, *around) if other not in members]
            if not len(beside):
                break
            node = beside[rng.integers(len(beside))]
            members.add(node)
            if len(members) == size:
                return np.array(sorted(members))


def simulate(graph, size, shape, shift, rng):
    planted, z = plant(graph, size, shape, rng), rng.normal(size=graph.shape[0])
    z[planted] += shift
    return ndtr(-z), planted


def methods(graph):
    def scanning(method):
        scanner = GraphScanner(graph, method, SEED, replicates=19 if method == "nphgs" else None)
        scanner.scan(np.random.default_rng(SEED).random(graph.shape[0]))
        return lambda pvalues: scanner.scan(pvalues, max_clusters=1)[0].nodes

    def component(pvalues):
        nodes = np.flatnonzero(pvalues <= 0.01)
        labels = connected_components(graph[nodes][:, nodes])[1]
        return nodes[labels == np.bincount(labels).argmax()]

    return {
        "calibrated": scanning("calibrated"),
        "nphgs": scanning("nphgs"),
        "largest component at 0.01": component,
        "Benjamini-Hochberg at 0.2": lambda pvalues: np.flatnonzero(false_discovery_control(pvalues) <= 0.2),
    }


def f_score(found, planted):
    return 2 * np.isin(found, planted).sum() / (len(found) + len(planted))


def published(graph):
    cases = np.load(DATA / "graphs/wikivote-cases.npz")
    for name, find in methods(graph).items():
        scores, seconds = {}, []
        for shift in SHIFTS:
            timed = [measure(lambda find=find, case=case: find(case)) for case in cases[f"pvalues_{shift}"]]
            pairs = zip(timed, cases[f"planted_{shift}"], strict=True)
            scores[f"shift {shift}"] = np.mean([f_score(found, planted) for (_, found), planted in pairs])
            seconds += [taken for taken, _ in timed]
        yield {"method": name, **scores, "mean": np.mean([*scores.values()]), "ms": 1000 * np.median(seconds)}


def simulated(graphs, repeats, rng):
    for name, graph in graphs.items():
        finders = methods(graph)
        for shape in ("walk", "blob"):
            cases = [simulate(graph, 50, shape, shift, rng) for shift in SHIFTS for _ in range(repeats)]
            scores = {
                method: np.mean([f_score(find(pvalues), planted) for pvalues, planted in cases])
                for method, find in finders.items()
            }
            yield {"graph": name, "cluster": shape, **scores}


def false_alarms(graphs, scans, rng):
    for name, graph in graphs.items():
        scanner = GraphScanner(graph, seed=SEED)
        found = [scanner.scan(rng.random(graph.shape[0]), 1, max_p_value=0.05) for _ in range(scans)]
        pvalues = np.array([clusters[0].p_value if clusters else 1 for clusters in found])
        yield {"graph": name, "at 5%": np.mean(pvalues <= 0.05), "at 1%": np.mean(pvalues <= 0.01)}


def large_case(size):
    """A random graph with five edges a node, and a walk of 100 nodes in it."""
    rng = np.random.default_rng(SEED)
    one_way = sp.csr_array((np.ones(5 * size, bool), rng.integers(size, size=(2, 5 * size))), shape=(size, size))
    graph = one_way + one_way.T
    return graph, *simulate(graph, 100, "walk", 4, rng)


def speed(size):
    graph, pvalues, planted = large_case(size)
    building, scanner = measure(lambda: GraphScanner(graph))
    first, clusters = measure(lambda: scanner.scan(pvalues))
    return {
        "nodes": size,
        "edges": graph.nnz // 2,
        "build and first scan, s": building + first,
        "later scans, s": measure(lambda: scanner.scan(pvalues))[0],
        "peak MiB, with the input": measure_process([sys.executable, __file__, "--once", size])[1],
        "F": f_score(clusters[0].nodes, planted),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="five times as many cases")
    parser.add_argument("--once", type=int, metavar="NODES", help="only scan one random graph of this size")
    given, rng = parser.parse_args(), np.random.default_rng(SEED)
    if given.once:
        graph, pvalues, _ = large_case(given.once)
        GraphScanner(graph).scan(pvalues)
        return
    graphs = {
        "grid, 60 x 60": nx.to_scipy_sparse_array(nx.grid_2d_graph(60, 60)),
        "random, 5,000 nodes of degree 10": nx.to_scipy_sparse_array(nx.gnm_random_graph(5000, 25_000, SEED)),
        "scale-free, 5,000 nodes of degree 8": nx.to_scipy_sparse_array(nx.barabasi_albert_graph(5000, 4, SEED)),
    }
    if DATA:
        for name, file in {"US counties": "us-counties", "WikiVote": "wikivote"}.items():
            graphs[name] = from_edges(np.loadtxt(DATA / f"graphs/{file}.edges", int))
        show("F-score on the published WikiVote cases", published(graphs["WikiVote"]))
    times = 5 if given.large else 1
    show("Mean F-score on simulated clusters of 50 nodes", simulated(graphs, 10 * times, rng))
    show("False alarms of the calibrated scan in noise", false_alarms(graphs, 2000 * times, rng))
    show("Large graphs", map(speed, (100_000, 1_000_000)))


if __name__ == "__main__":
    main()
