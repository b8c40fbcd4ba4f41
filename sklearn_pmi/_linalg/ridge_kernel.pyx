"""The vector arithmetic of conjugate gradients, in three passes instead of a dozen.

Each array is float32 with a row of 16 columns for each feature. Sums are kept apart
by column and added in a fixed order, which also lets compilers vectorise the loops.
"""

cdef enum:
    STRIP = 16


cdef double total(const float* sums) noexcept nogil:
    cdef double result = 0
    cdef int j
    for j in range(STRIP):
        result += sums[j]
    return result


def step(
    float[:, ::1] direction, float[:, ::1] change, const float[::1] penalty,
    float[:, ::1] solution, float[:, ::1] residual, double size,
):
    """Take a step, given X'X direction in `change` and the residual's squared `size`.

    `change` is left at zero. Returns the squared size of the new residual.
    """
    cdef float* d = &direction[0, 0]
    cdef float* c = &change[0, 0]
    cdef float* s = &solution[0, 0]
    cdef float* r = &residual[0, 0]
    cdef float[STRIP] curvatures = [0] * 16, sizes = [0] * 16, row
    cdef Py_ssize_t i, j, n = direction.shape[0]
    cdef float factor
    with nogil:
        for i in range(n):
            factor = penalty[i]
            for j in range(STRIP):
                row[j] = c[STRIP * i + j] + factor * d[STRIP * i + j]
                curvatures[j] += d[STRIP * i + j] * row[j]
            for j in range(STRIP):  # apart, so that no store may change a load above
                c[STRIP * i + j] = row[j]
        factor = <float>(size / total(curvatures))
        for i in range(n):
            for j in range(STRIP):
                row[j] = r[STRIP * i + j] - factor * c[STRIP * i + j]
                sizes[j] += row[j] * row[j]
            for j in range(STRIP):
                r[STRIP * i + j] = row[j]
        size = total(sizes) / size
        for i in range(STRIP * n):
            s[i] += factor * d[i]
            d[i], c[i] = r[i] + <float>size * d[i], 0
    return total(sizes)
