import sys

from guided_fairseq.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
