// Written by `python -m tools.fit roots`. Edit tools/fit/families/roots.py instead.

const float CUBE_ROOT_POWER = 0.33333334;
