# The sources and tests of this folder.
