import sys

from sr_lsp.cli.main import main

sys.exit(main())
