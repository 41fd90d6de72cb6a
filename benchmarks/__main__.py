import argparse
import importlib

SUITES = {
    "tour": "every public function and command, at three sizes, beside a peer or a baseline",
    "peers": "the full spectrum beside dit and R's loglin, at equal accuracy",
    "reach": "large and hard tables: time and memory",
    "study": "false positives, bias and coverage of the corrected spectrum",
    "limits": "coverage against sparsity, which sets the rule for what can be estimated",
    "sampled": "the time of the default analysis of samples",
    "wide": "wide tables: accuracy, the scan of triplets, ConIII, hoi, scaling and a cluster",
    "automata": "spectra of automata beside proportional fitting, and the largest rings",
    "series": "drift and diffusion beside their peers, and the domino automaton",
    "bands": "coverage of the drift and diffusion, and false alarms of the checks",
    "patterns": "counting and correlation beside their peers, and generation",
    "complexity": "machines, codes, Lempel-Ziv and sequence rules beside their peers",
    "learning": "sampling and counting rules beside numpy, and the rates of the bounds",
    "command": "start-up, and reading large files",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=SUITES, help="\n".join(map(": ".join, SUITES.items())))
    importlib.import_module(f"benchmarks.{parser.parse_args().suite}").main()
