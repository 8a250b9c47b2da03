"""The command line, with a disambiguator that soon stops waiting for learning."""

from sensestream.cli import main
from sensestream.workers import gate

if __name__ == "__main__":
    gate.PATIENCE = 2.0
    main()
