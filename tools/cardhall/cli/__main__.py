"""`python -m cardhall.cli`, the same as `cardhall`."""

from cardhall.cli.main import main

if __name__ == "__main__":
    main()
