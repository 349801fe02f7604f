"""`python -m isqa_bench`."""

from .cli.main import main

raise SystemExit(main())
