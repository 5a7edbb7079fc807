import sys

from csclust_ros.cli.main import main

sys.exit(main())
