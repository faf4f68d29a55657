"""`python -m pipeline` is the `hvq` command, for a checkout that is not installed."""

from pipeline.cli import main

if __name__ == "__main__":
    main()
