"""The path of a move as machine code, for those who have a C compiler. All works without it.

modules     which modules are compiled
loading     where a build lies, and importing from it
building    making one, with mypyc
constants   what mypyc is told beyond the source
"""
