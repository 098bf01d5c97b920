# Python loads this before the snippet, so no frame of it is ever in a traceback.
import sys

# The thousand frames of a mutual recursion would pass the limit on output.
sys.tracebacklimit = 40
