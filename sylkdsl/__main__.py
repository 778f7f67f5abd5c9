"""`python -m sylkdsl` is the `sylk` command."""

from sylkdsl.cli import main

if __name__ == "__main__":
    main()
