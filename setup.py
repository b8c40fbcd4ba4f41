"""Declare the compiled kernels; everything else is in pyproject.toml."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGE = Path("sklearn_pmi")

kernels = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[source.parent.as_posix(), (PACKAGE / "_runtime").as_posix()],
        depends=[
            header.as_posix()
            for header in [*PACKAGE.rglob("*.h"), *PACKAGE.rglob("*.px[di]")]
        ],
        extra_compile_args=[] if sys.platform == "win32" else ["-O3", "-g0"],
    )
    for source in sorted(PACKAGE.rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        kernels,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": True}},
)
