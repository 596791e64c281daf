#!/usr/bin/env python
from crowdqc_site.cli import main

if __name__ == "__main__":
    main()
