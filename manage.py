#!/usr/bin/env python
from honestrag_site.cli import main

if __name__ == "__main__":
    main()
