# krnl's ops. A row here gives an op its Python function, its kernels, its line in docs/ops.md, its
# error bound and its benchmark. docs/extending.md walks through one.
#
# A row's name is its function's. Its keys:
#
#   dtypes    Required. The dtypes that it computes in: names (bool, i8 ... u64, f16, bf16, f32, f64, c64, c128)
#             or the groups signed, unsigned, int, half, float and complex. As in NumPy, another input is promoted
#             to the first of them that can hold it.
#   expr      Required. What it computes, in the expression language below.
#   derivative  For gradients: the derivative by the first input, or a mapping from inputs to theirs. It may read
#             `result`. If it reads `grad`, the result's gradient, it is the input's gradient itself, and is not
#             multiplied by that. At kinks it has PyTorch's values.
#   doc       One sentence for the docstring and the docs.
#   example   For the docstring: a call's arguments and its result as a list, as in "[1, -2] -> [-1, 2]". With ≈
#             for ->, the result is rounded to three decimals. krnl only shows it; the tests run those of this file.
#   number    Its value in krnl.UnaryKind.
#   aliases   Other names of the function.
#   inputs    Its array operands, which broadcast. The default is [x].
#   params    Its scalar parameters.
#             Both are a list of names, or a mapping from each name to its default: a number, `required`,
#             or `optional` (None, which the expression sees as NaN). An input has the op's dtype and a
#             parameter the real compute type, unless it is given as {dtype: ..., default: ...}.
#   promotes  Exceptions to promotion: from the operands' common dtype to another, or to `never`.
#   compares  true for a comparison: integers then compare exactly, even if no dtype holds both.
#   requires  A condition on parameters and scalar inputs. A call that breaks it raises ValueError.
#   ulp       The greatest error of a float result, in units in the last place of the exact value. 0.5
#             is correctly rounded. The tests read it here. It may depend on inputs and parameters.
#   ulp_of    Other magnitudes: the unit is then the last place of the largest of these and the result.
#   complex_ulp  The greatest error of either part for complex inputs, in the last place of the exact result's modulus.
#   sample    [low, high]: typical inputs, for benchmarks and tests. The default is [-4, 4].
#
# `expr`, `requires` and `ulp` are one value, or a mapping from dtypes and groups to values.
#
# Expressions are a subset of Python, parsed and never executed:
#
#   numbers, inf, nan, pi     They take the type of what they meet. f16 and bf16 compute in f32.
#   inputs and parameters
#   x.real, x.imag, 1j        The parts of a complex value, which shaders.complex(a, b) joins. In a complex row, real
#                             numbers that meet no value have the type of a part.
#   width, largest, least     The dtype's number of bits, and its greatest and least finite values.
#   + - * / // % **           With NumPy's meaning. No two are ever fused or reordered.
#   & | ^ ~ << >>
#   < <= > >= == != and or not
#   a if condition else b
#   relu(x)                   Calls another row.
#   shaders.exp(x)            Calls the routine exp_<dtype> in shaders/; see shaders/README.md. A user's table may
#                             have routines of its own, in a GLSL file that `shaders:` names beside `version:`.
#   name = ...                On lines before the result.
#
# A row under `reductions` or `scans` combines the elements x along axes. Each becomes a state, states are combined in
# a tree, and the last one is finished; a scan finishes every prefix. Besides dtypes, doc, example, aliases,
# params, promotes and requires, its keys are:
#
#   state     Names for the parts of the state. The default is [total]. The next three give one value for each
#             part, with commas between them.
#   map       The state of an element, from x, the parameters, and its `index` along the axes. The default is x.
#             `weight` is 1, except where x is the 0 that stands for that many gaps of a sparse row.
#   identity  Required. The state of no elements, as numbers.
#   combine   Required. The state of two runs, from total1 and total2. Runs meet in any order, so it must be
#             associative and commutative.
#   finish    The result, from the state, the parameters and, in a reduction, the `count` of elements. The default
#             is the first part.
#   empty     The result of reducing no elements. Without it, that raises ValueError.
#   like      An earlier row, whose keys it takes where it has none.
#
# Narrow dtypes are reduced in 32 bits, and the result is then cast back.
#
# A row under `primitives` makes public the primitive that the file of its name in krnl/_primitives defines;
# docs/extending.md walks through one. Only this table can have such rows. Besides doc and dtypes:
#
#   inputs    Its arrays. The default is [x].
#   params    A mapping from each of its other arguments to a default: a number, true, false or null.
#   method    true if it is a method of Array too.
#   numpy, array_api   The names under which those have it.

version: 1

ops:
  # ---- Signs and powers

  neg:
    doc: "-x. Integers wrap."
    example: "[1, -2] -> [-1, 2]"
    number: 0
    aliases: [negative]
    dtypes: [int, float, complex]
    promotes: {bool: never}
    expr: -x
    derivative: -grad
    ulp: 0
    complex_ulp: 0

  abs:
    doc: "|x|. The least signed integer stays as it is."
    example: "[-3, 2] -> [3, 2]"
    number: 1
    aliases: [absolute]
    dtypes: [bool, int, float, complex]
    expr:
      bool, unsigned: x
      signed: -x if x < 0 else x
      float: shaders.abs(x)
      complex: hypot(x.real, x.imag)
    derivative: sign(x)
    ulp: 0
    complex_ulp: 1

  sign:
    doc: "-1, 0 or 1, and x / |x| for a complex x. Both zeros give +0."
    example: "[-5, 0, 3] -> [-1, 0, 1]"
    number: 2
    dtypes: [int, float, complex]
    promotes: {bool: never}
    expr:
      unsigned: 1 if x != 0 else 0
      signed: 1 if x > 0 else -1 if x < 0 else 0
      float: 0 if x == 0 else x if shaders.isnan(x) else shaders.copysign(1, x)
      complex: |
        n = 64 if maximum(abs(x.real), abs(x.imag)) < 1e-18 else -1
        a = shaders.ldexp(x.real, n)
        b = shaders.ldexp(x.imag, n)
        size = hypot(a, b)
        real = copysign(1, a) if isinf(a) and isfinite(b) else a / size
        imag = copysign(1, b) if isinf(b) and isfinite(a) else b / size
        0j if x == 0 else shaders.complex(real, imag)
    derivative: 0
    ulp: 0
    complex_ulp: 2

  conj:
    doc: "The complex conjugate, which for a real dtype is a copy."
    example: "[1 + 2j, 3 - 4j] -> [(1-2j), (3+4j)]"
    aliases: [conjugate]
    dtypes: [bool, int, float, complex]
    expr: {"bool, int, float": x, complex: shaders.conj(x)}
    derivative: grad
    ulp: 0
    complex_ulp: 0

  square:
    doc: "x²."
    example: "[-3, 4] -> [9, 16]"
    number: 4
    aliases: [pow2]
    dtypes: [int, float, complex]
    expr: x * x
    derivative: 2 * x
    ulp: 0.5
    complex_ulp: 2

  cube:
    doc: "x³."
    example: "[-2, 3] -> [-8, 27]"
    number: 5
    dtypes: [int, float, complex]
    expr: x * x * x
    derivative: 3 * x * x
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}
    complex_ulp: 4

  mult2:
    doc: "x + x."
    example: "[1, -4] -> [2, -8]"
    dtypes: [int, float, complex]
    expr: x + x
    derivative: 2
    ulp: 0.5
    complex_ulp: 0.5

  affine:
    doc: "a·x + b. The product is rounded to the compute type before the sum is."
    example: "[1, 2], a=3, b=1 -> [4, 7]"
    number: 131
    params: {a: required, b: required}
    dtypes: [int, float]
    expr: a * x + b
    derivative: a
    ulp: {half: 0.51, f32: 1, f64: 1}
    ulp_of: [a * x]

  # ---- Arithmetic

  add:
    doc: "x + y."
    example: "[1, 2], 10 -> [11, 12]"
    inputs: [x, y]
    dtypes: [bool, int, float, complex]
    expr: x + y
    derivative: {x: grad, y: grad}
    ulp: 0.5
    complex_ulp: 0.5

  subtract:
    doc: "x - y."
    example: "[5, 7], [1, 2] -> [4, 5]"
    inputs: [x, y]
    dtypes: [int, float, complex]
    promotes: {bool: never}
    expr: x - y
    derivative: {x: grad, y: -grad}
    ulp: 0.5
    complex_ulp: 0.5

  multiply:
    doc: "x·y."
    example: "[2, 3], [4, 5] -> [8, 15]"
    inputs: [x, y]
    dtypes: [bool, int, float, complex]
    expr: x * y
    derivative: {x: y, y: x}
    ulp: 0.5
    complex_ulp: 2

  divide:
    doc: "x / y."
    example: "[1, 6], 4 -> [0.25, 1.5]"
    aliases: [true_divide]
    inputs: [x, y]
    dtypes: [float, complex]
    promotes: {"bool, int": f64}
    expr: x / y
    derivative: {x: grad / y, y: -grad * (result / y)}
    ulp: 0.5
    complex_ulp: 4

  reciprocal:
    doc: "1 / x."
    example: "[2.0, -0.25] -> [0.5, -4.0]"
    number: 3
    aliases: [rcp]
    dtypes: [float, complex]
    expr: 1 / x
    derivative: -grad * result * result
    ulp: 0.5
    complex_ulp: 4

  fmod:
    doc: "The remainder of x / y with the sign of x. An integer y of 0 gives 0."
    example: "[7, -7], 3 -> [1, -1]"
    inputs: [x, y]
    dtypes: [int, float]
    expr: shaders.fmod(x, y)
    derivative: {x: grad, y: -round((x - result) / y)}
    ulp: 0

  remainder:
    doc: "x % y: the remainder with the sign of y. An integer y of 0 gives 0."
    example: "[7, -7], 3 -> [1, 2]"
    aliases: [mod]
    inputs: [x, y]
    dtypes: [int, float]
    expr: shaders.remainder(x, y)
    derivative: {x: grad, y: -(x // y)}
    ulp: 0.5

  floor_divide:
    doc: "x // y: the floor of the exact quotient, rounded as in NumPy where it is huge. An integer y of 0 gives 0."
    example: "[7, -7], 2 -> [3, -4]"
    inputs: [x, y]
    dtypes: [int, float]
    expr: shaders.floor_divide(x, y)
    derivative: {x: 0, y: 0}
    ulp: {f16: 0.5, bf16: 0.51, f32: 2, f64: 2}

  fma:
    doc: "x·y + z, with one rounding."
    example: "[2.0, 3.0], 4.0, 1.0 -> [9.0, 13.0]"
    inputs: [x, y, z]
    dtypes: [int, float]
    expr: {int: x * y + z, float: "shaders.fma(x, y, z)"}
    derivative: {x: y, y: x, z: grad}
    ulp: 0.5

  lerp:
    doc: "start + weight·(end - start). A weight of 0 gives start, and 1 gives end."
    example: "10.0, 20.0, [0.0, 0.5, 1.0] -> [10.0, 15.0, 20.0]"
    inputs: [start, end, weight]
    dtypes: [float]
    expr: shaders.lerp(start, end, weight)
    derivative: {start: 1 - weight, end: weight, weight: end - start}
    ulp: {half: 0.51, f32: 1, f64: 1}
    ulp_of: [start, end]

  copysign:
    doc: "The magnitude of x with the sign of y."
    example: "[1.0, -2.0], [-3.0, 3.0] -> [-1.0, 2.0]"
    inputs: [x, y]
    dtypes: [float]
    expr: shaders.copysign(x, y)
    derivative:
      x: 0 if x == 0 else grad if signbit(x) == signbit(y) else -grad
      y: 0
    ulp: 0

  nextafter:
    doc: "The neighbour of x in the direction of y."
    example: "np.float16([2048]), np.inf -> [2050.0]"
    inputs: [x, y]
    dtypes: [float]
    expr: shaders.nextafter(x, y)
    derivative: {x: grad, y: 0}
    ulp: 0

  ldexp:
    doc: "x·2^n, for an integer n."
    example: "[1.0, 3.0], [4, -1] -> [16.0, 1.5]"
    inputs: {x: required, n: {dtype: i64}}
    dtypes: [float]
    expr: shaders.ldexp(x, clip(n, -4096, 4096))
    derivative: ldexp(grad, n)
    ulp: 0.5

  # ---- Comparing and choosing

  equal:
    doc: "x == y."
    example: "[1, 2, 3], 2 -> [False, True, False]"
    inputs: [x, y]
    dtypes: [bool, int, float, complex]
    compares: true
    expr: x == y

  not_equal:
    doc: "x != y."
    example: "[1, 2, 3], 2 -> [True, False, True]"
    inputs: [x, y]
    dtypes: [bool, int, float, complex]
    compares: true
    expr: x != y

  less:
    doc: "x < y."
    example: "[1, 2, 3], 2 -> [True, False, False]"
    inputs: [x, y]
    dtypes: [bool, int, float]
    compares: true
    expr: x < y

  less_equal:
    doc: "x <= y."
    example: "[1, 2, 3], 2 -> [True, True, False]"
    inputs: [x, y]
    dtypes: [bool, int, float]
    compares: true
    expr: x <= y

  greater:
    doc: "x > y."
    example: "[1, 2, 3], 2 -> [False, False, True]"
    inputs: [x, y]
    dtypes: [bool, int, float]
    compares: true
    expr: x > y

  greater_equal:
    doc: "x >= y."
    example: "[1, 2, 3], 2 -> [False, True, True]"
    inputs: [x, y]
    dtypes: [bool, int, float]
    compares: true
    expr: x >= y

  isclose:
    doc: "Whether |x - y| <= atol + rtol·|y|. An infinity is close only to itself."
    example: "[1.001, 1.1], 1.0, rtol=0.01 -> [True, False]"
    inputs: [x, y]
    params: {rtol: 1e-5, atol: 1e-8, equal_nan: {dtype: bool, default: false}}
    dtypes: [float, complex]
    promotes: {"bool, int": f64}
    expr: |
      near = abs(x - y) <= atol + rtol * abs(y) and isfinite(y)
      near or x == y or (equal_nan and isnan(x) and isnan(y))

  minimum:
    doc: "The smaller of x and y. NaN wins."
    example: "[1.0, 5.0, np.nan], 2.0 -> [1.0, 2.0, nan]"
    inputs: [x, y]
    dtypes: [bool, int, float]
    expr: x if x < y or isnan(x) else y
    derivative:
      x: 0 if x > y else 0.5 * grad if x == y else grad
      y: 0 if y > x else 0.5 * grad if x == y else grad
    ulp: 0

  maximum:
    doc: "The larger of x and y. NaN wins."
    example: "[1.0, 5.0, np.nan], 2.0 -> [2.0, 5.0, nan]"
    inputs: [x, y]
    dtypes: [bool, int, float]
    expr: x if x > y or isnan(x) else y
    derivative:
      x: 0 if x < y else 0.5 * grad if x == y else grad
      y: 0 if y < x else 0.5 * grad if x == y else grad
    ulp: 0

  fmin:
    doc: "The smaller of x and y. A number wins over NaN."
    example: "[1.0, 5.0, np.nan], 2.0 -> [1.0, 2.0, 2.0]"
    inputs: [x, y]
    dtypes: [bool, int, float]
    expr: x if x < y or isnan(y) else y
    derivative:
      x: grad if x <= y or isnan(y) else 0
      y: 0 if x <= y or isnan(y) else grad
    ulp: 0

  fmax:
    doc: "The larger of x and y. A number wins over NaN."
    example: "[1.0, 5.0, np.nan], 2.0 -> [2.0, 5.0, 2.0]"
    inputs: [x, y]
    dtypes: [bool, int, float]
    expr: x if x > y or isnan(y) else y
    derivative:
      x: grad if x >= y or isnan(y) else 0
      y: 0 if x >= y or isnan(y) else grad
    ulp: 0

  clip:
    doc: "x limited to [min, max]. Either may be None. If they cross, max wins."
    example: "[-5, 1, 9], 0, 3 -> [0, 1, 3]"
    aliases: [clamp]
    inputs: {x: required, min: -inf, max: inf}
    dtypes: [bool, int, float]
    expr: minimum(max, maximum(min, x))
    derivative:
      x: grad if min <= x <= max else 0
      min: grad if x < min < max else 0
      max: grad if x > max or max < min else 0
    ulp: 0

  where:
    doc: "x where the condition holds, else y."
    example: "[True, False], [1, 2], -1 -> [1, -1]"
    inputs: {condition: {dtype: bool}, x: required, y: required}
    dtypes: [bool, int, float, complex]
    expr: x if condition else y
    derivative: {x: grad if condition else 0, y: 0 if condition else grad}
    ulp: 0
    complex_ulp: 0

  nan_to_num:
    doc: "x with NaN and the infinities replaced, the latter by default with the largest finite values."
    example: "[np.nan, np.inf, 1.0], posinf=9.0 -> [0.0, 9.0, 1.0]"
    params: {nan: 0.0, posinf: optional, neginf: optional}
    dtypes: [bool, int, float, complex]
    expr:
      bool, int: x
      float: |
        high = largest if isnan(posinf) else posinf
        low = -largest if isnan(neginf) else neginf
        x if isfinite(x) else nan if isnan(x) else low if signbit(x) else high
      complex: |
        high = largest if isnan(posinf) else posinf
        low = -largest if isnan(neginf) else neginf
        real = x.real if isfinite(x.real) else nan if isnan(x.real) else low if signbit(x.real) else high
        imag = x.imag if isfinite(x.imag) else nan if isnan(x.imag) else low if signbit(x.imag) else high
        shaders.complex(real, imag)
    derivative: grad if isfinite(x) else 0
    ulp: 0.5
    complex_ulp: 0.5

  # ---- Classes and logic

  isnan:
    doc: "Whether x is NaN."
    example: "[1.0, np.inf, np.nan] -> [False, False, True]"
    dtypes: [bool, int, float, complex]
    expr: {"bool, int": x != x, float: shaders.isnan(x), complex: shaders.isnan(x.real) or shaders.isnan(x.imag)}

  isinf:
    doc: "Whether x is infinite."
    example: "[1.0, np.inf, np.nan] -> [False, True, False]"
    dtypes: [bool, int, float, complex]
    expr: {"bool, int": x != x, float: shaders.isinf(x), complex: shaders.isinf(x.real) or shaders.isinf(x.imag)}

  isfinite:
    doc: "Whether x is neither infinite nor NaN."
    example: "[1.0, np.inf, np.nan] -> [True, False, False]"
    dtypes: [bool, int, float, complex]
    expr: {"bool, int": x == x, float: shaders.isfinite(x), complex: shaders.isfinite(x.real) and shaders.isfinite(x.imag)}

  signbit:
    doc: "Whether the sign bit is set, as it is in -0."
    example: "[-1.0, -0.0, 0.0] -> [True, True, False]"
    dtypes: [int, float]
    expr: {int: x < 0, float: shaders.signbit(x)}

  logical_not:
    doc: "Whether x is zero."
    example: "[0, 2] -> [True, False]"
    dtypes: [bool]
    promotes: {"int, float, complex": bool}
    expr: not x

  logical_and:
    doc: "Whether both are other than zero."
    example: "[0, 1, 1], [0, 0, 1] -> [False, False, True]"
    inputs: [x, y]
    dtypes: [bool]
    promotes: {"int, float, complex": bool}
    expr: x and y

  logical_or:
    doc: "Whether either is other than zero."
    example: "[0, 1, 1], [0, 0, 1] -> [False, True, True]"
    inputs: [x, y]
    dtypes: [bool]
    promotes: {"int, float, complex": bool}
    expr: x or y

  logical_xor:
    doc: "Whether just one is other than zero."
    example: "[0, 1, 1], [0, 0, 1] -> [False, True, False]"
    inputs: [x, y]
    dtypes: [bool]
    promotes: {"int, float, complex": bool}
    expr: x ^ y

  # ---- Rounding

  floor:
    doc: "The greatest whole number not above x."
    example: "[-1.5, 1.5] -> [-2.0, 1.0]"
    number: 50
    dtypes: [bool, int, float]
    expr: {"bool, int": x, float: shaders.floor(x)}
    derivative: 0
    ulp: 0

  ceil:
    doc: "The least whole number not below x."
    example: "[-1.5, 1.5] -> [-1.0, 2.0]"
    number: 51
    dtypes: [bool, int, float]
    expr: {"bool, int": x, float: shaders.ceil(x)}
    derivative: 0
    ulp: 0

  round:
    doc: "The nearest whole number, with ties to even."
    number: 52
    dtypes: [int, float, complex]
    promotes: {bool: f16}
    expr:
      int: x
      float: shaders.round(x)
      complex: shaders.complex(shaders.round(x.real), shaders.round(x.imag))
    derivative: 0
    ulp: 0
    complex_ulp: 0

  round_half_up:
    doc: "The nearest whole number, with ties toward +inf: -2.5 gives -2."
    example: "[-2.5, 2.5] -> [-2.0, 3.0]"
    dtypes: [int, float]
    expr:
      int: x
      float: |
        nearest = round(x)
        nearest + 1 if x - nearest == 0.5 else nearest
    derivative: 0
    ulp: 0

  trunc:
    doc: "x rounded toward zero."
    example: "[-1.5, 1.5] -> [-1.0, 1.0]"
    number: 53
    dtypes: [bool, int, float]
    expr: {"bool, int": x, float: shaders.trunc(x)}
    derivative: 0
    ulp: 0

  frac:
    doc: "x - trunc(x). Whole numbers give +0, and infinities NaN."
    example: "[-1.25, 2.5] -> [-0.25, 0.5]"
    number: 54
    dtypes: [float]
    expr: shaders.frac(x)
    derivative: grad
    ulp: 0

  # ---- Bits

  bitwise_not:
    doc: "~x."
    example: "np.uint8([0, 15]) -> [255, 240]"
    number: 70
    aliases: [bitwise_invert, invert]
    dtypes: [bool, int]
    expr: ~x

  bitwise_and:
    doc: "x & y."
    example: "[12, 5], 6 -> [4, 4]"
    inputs: [x, y]
    dtypes: [bool, int]
    expr: x & y

  bitwise_or:
    doc: "x | y."
    example: "[12, 5], 6 -> [14, 7]"
    inputs: [x, y]
    dtypes: [bool, int]
    expr: x | y

  bitwise_xor:
    doc: "x ^ y."
    example: "[12, 5], 6 -> [10, 3]"
    inputs: [x, y]
    dtypes: [bool, int]
    expr: x ^ y

  left_shift:
    doc: "x << y. A count that is negative or at least the width gives 0."
    example: "[1, 3], 4 -> [16, 48]"
    aliases: [bitwise_left_shift]
    inputs: [x, y]
    dtypes: [int]
    expr: shaders.left_shift(x, y)

  right_shift:
    doc: "x >> y. A count that is negative or at least the width gives 0, or -1 for a negative x."
    example: "[16, -16], 2 -> [4, -4]"
    aliases: [bitwise_right_shift]
    inputs: [x, y]
    dtypes: [int]
    expr: shaders.right_shift(x, y)

  popcount:
    doc: "The number of set bits, in the dtype of x."
    example: "np.uint8([0, 7, 255]) -> [0, 3, 8]"
    number: 71
    dtypes: [int]
    expr: shaders.popcount(x, width)

  clz:
    doc: "The number of leading zero bits. Zero gives the width."
    example: "np.uint8([0, 1, 128]) -> [8, 7, 0]"
    number: 72
    dtypes: [int]
    expr: shaders.clz(x, width)

  ctz:
    doc: "The number of trailing zero bits. Zero gives the width."
    example: "np.uint8([0, 1, 128]) -> [8, 0, 7]"
    number: 73
    dtypes: [int]
    expr: shaders.ctz(x, width)

  # ---- Piecewise linear activations. Each condition is false for NaN, so that it passes through.

  relu:
    doc: "max(x, 0)."
    example: "[-1.0, 2.0] -> [0.0, 2.0]"
    number: 100
    dtypes: [int, float]
    expr: 0 if x <= 0 else x
    derivative: 0 if x <= 0 else grad
    ulp: 0

  relu6:
    doc: "x clamped to [0, 6]."
    example: "[-1.0, 2.0, 9.0] -> [0.0, 2.0, 6.0]"
    number: 110
    dtypes: [int, float]
    expr: 6 if x > 6 else relu(x)
    derivative: 0 if x <= 0 or x >= 6 else grad
    ulp: 0
    sample: [-8, 8]

  hardtanh:
    doc: "x clamped to [min_val, max_val]."
    example: "[-3.0, 0.5, 3.0] -> [-1.0, 0.5, 1.0]"
    number: 113
    params: {min_val: -1.0, max_val: 1.0}
    requires: min_val <= max_val
    dtypes: [int, float]
    expr: min_val if x < min_val else max_val if x > max_val else x
    derivative: 0 if x <= min_val or x >= max_val else grad
    ulp: 0.5

  step:
    doc: "1 if x > 0, else 0. NaN gives 0."
    example: "[-2.0, 0.0, 2.0] -> [0.0, 0.0, 1.0]"
    number: 122
    dtypes: [int, float]
    expr: 1 if x > 0 else 0
    derivative: 0
    ulp: 0

  threshold:
    doc: "x if x > threshold, else value."
    example: "[1, 2, 3], threshold=2, value=-1 -> [-1, -1, 3]"
    number: 119
    params: {threshold: required, value: required}
    dtypes: [int, float]
    expr: value if x <= threshold else x
    derivative: 0 if x <= threshold else grad
    ulp: 0.5

  leaky_relu:
    doc: "x if x > 0, else alpha·x."
    example: "[-2.0, 3.0], alpha=0.25 -> [-0.5, 3.0]"
    number: 115
    params: {alpha: 0.01}
    dtypes: [float]
    expr: x if x > 0 else alpha * x
    derivative: grad if x > 0 else alpha * grad
    ulp: {half: 0.51, f32: 0.5, f64: 0.5}

  prelu:
    doc: "x if x > 0, else weight·x, with one weight for each index along `axis`, or one for all."
    number: 120
    inputs: [x, weight]
    dtypes: [float]
    expr: x if x > 0 else weight * x
    derivative:
      x: grad if x > 0 else weight * grad
      weight: 0 if x > 0 else x * grad
    ulp: 0.5

  hardshrink:
    doc: "x if |x| > lambd, else 0."
    example: "[-2.0, 0.25, 2.0] -> [-2.0, 0.0, 2.0]"
    number: 117
    params: {lambd: 0.5}
    dtypes: [float]
    expr: 0 if abs(x) <= lambd else x
    derivative: 0 if abs(x) <= lambd else grad
    ulp: 0

  softshrink:
    doc: "x moved toward 0 by lambd, and no further."
    example: "[-2.0, 0.25, 2.0] -> [-1.5, 0.0, 1.5]"
    number: 118
    params: {lambd: 0.5}
    requires: lambd >= 0
    dtypes: [float]
    expr: 0 if abs(x) <= lambd else x - shaders.copysign(lambd, x)
    derivative: 0 if abs(x) <= lambd else grad
    ulp: {half: 0.51, f32: 0.5, f64: 0.5}

  # ---- Exponentials

  exp:
    doc: "e^x."
    example: "[0.0, 1.0] ≈ [1.0, 2.718]"
    number: 20
    dtypes: [float, complex]
    expr:
      float: shaders.exp(x)
      complex: |
        # e^a is taken as a square where it could overflow before the cosine shrinks it.
        a = x.real
        b = x.imag
        size = shaders.exp(0.5 * a if a > 64 else a)
        again = size if a > 64 else 1
        has_no_angle = isinf(a) and not isfinite(b)
        real = size if has_no_angle else size * shaders.cos(b) * again
        imag = copysign(0, b) if b == 0 or (has_no_angle and a < 0) else size * shaders.sin(b) * again
        shaders.complex(real, imag)
    derivative: result
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 4

  exp2:
    doc: "2^x. It is exact for whole x."
    example: "[-1.0, 10.0] -> [0.5, 1024.0]"
    number: 21
    dtypes: [float]
    expr: shaders.exp2(x)
    derivative: 0.6931471805599453 * result
    ulp: {half: 0.51, f32: 1, f64: 1}

  expm1:
    doc: "e^x - 1, without the cancellation near 0."
    example: "[0.0, 1.0] ≈ [0.0, 1.718]"
    number: 22
    dtypes: [float, complex]
    expr:
      float: shaders.expm1(x)
      complex: |
        power = exp(x)
        near = shaders.expm1(x.real) * shaders.cos(x.imag) - 2 * square(shaders.sin(0.5 * x.imag))
        shaders.complex(0 if x == 0 else near if abs(x.real) < 1 else power.real - 1, power.imag)
    derivative: exp(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}
    complex_ulp: 5

  # ---- Logarithms

  log:
    doc: "The natural logarithm."
    example: "[1.0, 10.0] ≈ [0.0, 2.303]"
    number: 23
    dtypes: [float, complex]
    expr:
      float: shaders.log(x)
      complex: |
        is_wide = abs(x.real) > abs(x.imag) or isinf(x.real)
        larger = abs(x.real if is_wide else x.imag)
        lesser = abs(x.imag if is_wide else x.real)
        ratio = 0 if lesser == 0 or isinf(larger) else lesser / larger
        shaders.complex(shaders.log(larger) + 0.5 * shaders.log1p(ratio * ratio), atan2(x.imag, x.real))
    derivative: grad / x
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 2
    sample: [0.001, 100]

  log2:
    doc: "The logarithm to base 2. It is exact for powers of two."
    example: "[0.5, 1024.0] -> [-1.0, 10.0]"
    number: 24
    dtypes: [float, complex]
    expr:
      float: shaders.log2(x)
      complex: shaders.complex(log(x).real * 1.4426950408889634, log(x).imag * 1.4426950408889634)
    derivative: 1.4426950408889634 * grad / x
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 3
    sample: [0.001, 100]

  log10:
    doc: "The logarithm to base 10. It is exact for powers of ten."
    example: "[1.0, 1000.0] -> [0.0, 3.0]"
    number: 25
    dtypes: [float, complex]
    expr:
      float: shaders.log10(x)
      complex: shaders.complex(log(x).real * 0.4342944819032518, log(x).imag * 0.4342944819032518)
    derivative: 0.4342944819032518 * grad / x
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 3
    sample: [0.001, 100]

  log1p:
    doc: "ln(1 + x), without the loss of a small x."
    example: "[0.0, 1.0] ≈ [0.0, 0.693]"
    number: 26
    dtypes: [float, complex]
    expr:
      float: shaders.log1p(x)
      complex: |
        # What rounding drops from 1 + x comes back through the logarithm's slope.
        a = 1 + x.real
        rounded = log(shaders.complex(a, x.imag))
        dropped = (x.real - (a - 1)) * a / (a * a + x.imag * x.imag) if abs(x.real) < 0.5 else 0
        shaders.complex(rounded.real + dropped, rounded.imag)
    derivative: grad / (1 + x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 3
    sample: [-0.9, 10]

  log_nz:
    doc: "0 if x is zero, else ln x."
    example: "[0.0, 10.0] ≈ [0.0, 2.303]"
    dtypes: [float]
    expr: 0 if x == 0 else log(x)
    derivative: 0 if x == 0 else grad / x
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [0.001, 100]

  logaddexp:
    doc: "ln(e^x + e^y), without overflow."
    example: "[0.0, 1000.0], [0.0, 1000.0] ≈ [0.693, 1000.693]"
    inputs: [x, y]
    dtypes: [float]
    expr: shaders.logaddexp(x, y)
    derivative: {x: sigmoid(x - y), y: sigmoid(y - x)}
    ulp: {half: 0.51, f32: 2, f64: 2}
    ulp_of: [x, y]

  # ---- Roots and general powers

  pow:
    doc: "x^y. Floats have the special cases of C99. Integers wrap, and a negative y in an array truncates."
    example: "[2, 3], 4 -> [16, 81]"
    aliases: [power]
    inputs: [x, y]
    dtypes: [int, float, complex]
    requires: {signed: y >= 0}
    expr:
      unsigned, float: shaders.pow(x, y)
      signed: shaders.pow(x, y) if y >= 0 or x == 1 or x == -1 else 0
      complex: |
        is_whole = y.imag == 0 and abs(y.real) < 100 and y.real == round(y.real)
        whole = shaders.whole_power(1 / x if y.real < 0 else x, abs(y.real) if is_whole else 1)
        of_zero = 0j if y.real > 0 else shaders.complex(nan, nan)
        1 if y == 0 else of_zero if x == 0 else whole if is_whole else exp(y * log(x))
    derivative:
      x: 0 if y == 0 else grad * y * pow(x, y - 1)
      y: 0 if x == 0 and y >= 0 else grad * result * log(x)
    ulp: {half: 0.51, f32: 1, f64: 1.5}
    sample: [0.01, 8]

  powi:
    doc: "x^n for an integer n, by squaring if |n| < 64. n = 0 gives 1 even for NaN."
    example: "[2.0, -3.0], 3 -> [8.0, -27.0]"
    number: 121
    params: {n: {dtype: i32}}
    dtypes: [float]
    expr: shaders.powi(x, n)
    derivative: 0 if n == 0 else grad * shaders.float_of(n, x) * powi(x, n - 1)
    ulp: {half: 0.51, f32: 1, f64: 1.5}

  sqrt:
    doc: "The square root."
    example: "[2.0, 9.0] ≈ [1.414, 3.0]"
    number: 10
    dtypes: [float, complex]
    expr:
      float: shaders.sqrt(x)
      complex: |
        n = 64 if maximum(abs(x.real), abs(x.imag)) < 1e-18 else -2
        a = abs(shaders.ldexp(x.real, n))
        larger = shaders.ldexp(shaders.sqrt(0.5 * (a + hypot(a, shaders.ldexp(x.imag, n)))), -0.5 * n)
        lesser = 0 if x == 0 else inf if isinf(x.imag) else abs(x.imag) / (2 * larger)
        real = inf if isinf(x.imag) else lesser if x.real < 0 else larger
        shaders.complex(real, copysign(larger if x.real < 0 else lesser, x.imag))
    derivative: grad / (2 * result)
    ulp: 0.5
    complex_ulp: 2
    sample: [0.001, 100]

  rsqrt:
    doc: "1 / sqrt(x)."
    example: "[2.0, 4.0] ≈ [0.707, 0.5]"
    number: 11
    dtypes: [float]
    expr: shaders.rsqrt(x)
    derivative: -0.5 * result * result * result
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [0.001, 100]

  cbrt:
    doc: "The cube root. It is exact for perfect cubes."
    example: "[-8.0, 27.0] -> [-2.0, 3.0]"
    number: 12
    dtypes: [float]
    expr: shaders.cbrt(x)
    derivative: grad / (3 * result * result)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [-100, 100]

  hypot:
    doc: "sqrt(x² + y²), without overflow or underflow on the way. An infinity wins over NaN."
    example: "[3.0, 5.0], [4.0, 12.0] ≈ [5.0, 13.0]"
    inputs: [x, y]
    dtypes: [float]
    expr: shaders.hypot(x, y)
    derivative: {x: x / result, y: y / result}
    ulp: {half: 0.51, f32: 1, f64: 1}

  # ---- Trigonometric functions

  sin:
    doc: "The sine of x radians."
    example: "[0.0, np.pi / 6] ≈ [0.0, 0.5]"
    number: 30
    dtypes: [float, complex]
    expr:
      float: shaders.sin(x)
      complex: |
        turned = sinh(shaders.complex(x.imag, x.real))
        shaders.complex(turned.imag, turned.real)
    derivative: cos(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 5

  cos:
    doc: "The cosine of x radians."
    example: "[0.0, np.pi / 3] ≈ [1.0, 0.5]"
    number: 31
    dtypes: [float, complex]
    expr:
      float: shaders.cos(x)
      complex: cosh(shaders.complex(-x.imag, x.real))
    derivative: -sin(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 5

  tan:
    doc: "The tangent of x radians."
    example: "[0.0, np.pi / 4] ≈ [0.0, 1.0]"
    number: 32
    dtypes: [float, complex]
    expr:
      float: shaders.tan(x)
      complex: |
        turned = tanh(shaders.complex(x.imag, x.real))
        shaders.complex(turned.imag, turned.real)
    derivative: 1 + result * result
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}
    complex_ulp: 6

  asin:
    doc: "The inverse sine, in [-π/2, π/2]. NaN for |x| > 1."
    example: "[0.0, 1.0] ≈ [0.0, 1.571]"
    number: 33
    aliases: [arcsin]
    dtypes: [float, complex]
    expr:
      float: shaders.asin(x)
      complex: |
        # Kahan's method. Far out, a quarter of x keeps the products finite, and takes ln 4 from the size.
        is_far = abs(x.real) > 1e12 or abs(x.imag) > 1e12
        a = 0.25 * x.real if is_far else x.real
        b = 0.25 * x.imag if is_far else x.imag
        p = sqrt(shaders.complex(1 - a, -b))
        q = sqrt(shaders.complex(1 + a, b))
        across = abs(x.imag) if is_far else p.real * q.real - p.imag * q.imag
        size = shaders.asinh(abs(p.real * q.imag - p.imag * q.real)) + (1.3862943611198906 if is_far else 0)
        shaders.complex(x.real if x.real == 0 else atan2(x.real, across), copysign(inf if isinf(x) else size, x.imag))
    derivative: rsqrt((1 - x) * (1 + x))
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 5
    sample: [-1, 1]

  acos:
    doc: "The inverse cosine, in [0, π]. NaN for |x| > 1."
    example: "[-1.0, 1.0] ≈ [3.142, 0.0]"
    number: 34
    aliases: [arccos]
    dtypes: [float, complex]
    expr:
      float: shaders.acos(x)
      complex: |
        # As for asin.
        is_far = abs(x.real) > 1e12 or abs(x.imag) > 1e12
        a = 0.25 * x.real if is_far else x.real
        b = 0.25 * x.imag if is_far else x.imag
        p = sqrt(shaders.complex(1 - a, -b))
        q = sqrt(shaders.complex(1 + a, b))
        across = abs(x.imag) if is_far else p.real * q.real - p.imag * q.imag
        size = shaders.asinh(abs(p.real * q.imag - p.imag * q.real)) + (1.3862943611198906 if is_far else 0)
        shaders.complex(1.5707963267948966 if x.real == 0 else atan2(across, x.real), copysign(inf if isinf(x) else size, -x.imag))
    derivative: -rsqrt((1 - x) * (1 + x))
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 5
    sample: [-1, 1]

  atan:
    doc: "The inverse tangent, in [-π/2, π/2]."
    example: "[0.0, 1.0] ≈ [0.0, 0.785]"
    number: 35
    aliases: [arctan]
    dtypes: [float, complex]
    expr:
      float: shaders.atan(x)
      complex: |
        turned = atanh(shaders.complex(x.imag, x.real))
        shaders.complex(turned.imag, turned.real)
    derivative: grad / (1 + x * x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 4

  atan2:
    doc: "The angle of the point (x, y), in [-π, π]. Zeros and infinities are treated as in C99."
    example: "[1.0, 1.0], [1.0, -1.0] ≈ [0.785, 2.356]"
    aliases: [arctan2]
    inputs: [y, x]
    dtypes: [float]
    expr: shaders.atan2(y, x)
    derivative:
      y: 0 if x == 0 and y == 0 else grad * (x / hypot(x, y) / hypot(x, y))
      x: 0 if x == 0 and y == 0 else grad * (-y / hypot(x, y) / hypot(x, y))
    ulp: {half: 0.51, f32: 1, f64: 1}

  # ---- Hyperbolic functions

  sinh:
    doc: "The hyperbolic sine."
    example: "[0.0, 1.0] ≈ [0.0, 1.175]"
    number: 40
    dtypes: [float, complex]
    expr:
      float: shaders.sinh(x)
      complex: |
        # Where it could overflow too early, the real part is halved, and its function doubled again.
        a = 0.5 * x.real if abs(x.real) > 64 else x.real
        b = x.imag
        again = 2 * shaders.cosh(a) if abs(x.real) > 64 else 1
        real = a if (a == 0 or isinf(a)) and not isfinite(b) else shaders.sinh(a) * shaders.cos(b) * again
        shaders.complex(real, b if b == 0 else shaders.cosh(a) * shaders.sin(b) * again)
    derivative: cosh(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}
    complex_ulp: 5

  cosh:
    doc: "The hyperbolic cosine."
    example: "[0.0, 1.0] ≈ [1.0, 1.543]"
    number: 41
    dtypes: [float, complex]
    expr:
      float: shaders.cosh(x)
      complex: |
        # As for sinh.
        a = 0.5 * x.real if abs(x.real) > 64 else x.real
        b = x.imag
        again = 2 * shaders.cosh(a) if abs(x.real) > 64 else 1
        real = inf if isinf(a) and not isfinite(b) else shaders.cosh(a) * shaders.cos(b) * again
        is_real = b == 0 or (a == 0 and not isfinite(b))
        shaders.complex(real, copysign(0, a) * copysign(1, b) if is_real else shaders.sinh(a) * shaders.sin(b) * again)
    derivative: sinh(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 5

  tanh:
    doc: "The hyperbolic tangent."
    example: "[0.0, 1.0] ≈ [0.0, 0.762]"
    number: 42
    dtypes: [float, complex]
    expr:
      float: shaders.tanh(x)
      complex: |
        # Kahan's method.
        a = x.real
        b = x.imag
        slope = shaders.tan(b)
        fall = 1 / (1 + slope * slope)
        rise = shaders.sinh(a)
        divisor = fall + rise * rise
        is_flat = isinf(a) or (abs(a) > 20 and isfinite(b))
        real = a if a == 0 else copysign(1, a) if is_flat else shaders.cosh(a) * rise / divisor
        shaders.complex(real, copysign(0, b) if b == 0 or isinf(a) else slope * fall / divisor)
    derivative: square(1 / cosh(x))
    ulp: {half: 0.51, f32: 1.5, f64: 1}
    complex_ulp: 6

  asinh:
    doc: "The inverse hyperbolic sine."
    example: "[0.0, 1.0] ≈ [0.0, 0.881]"
    number: 43
    aliases: [arcsinh]
    dtypes: [float, complex]
    expr:
      float: shaders.asinh(x)
      complex: |
        turned = asin(shaders.complex(x.imag, x.real))
        shaders.complex(turned.imag, turned.real)
    derivative: grad / hypot(x, 1)
    ulp: {half: 0.51, f32: 1.5, f64: 1}
    complex_ulp: 5

  acosh:
    doc: "The inverse hyperbolic cosine. NaN below 1."
    example: "[1.0, 2.0] ≈ [0.0, 1.317]"
    number: 44
    aliases: [arccosh]
    dtypes: [float, complex]
    expr:
      float: shaders.acosh(x)
      complex: shaders.complex(abs(acos(x).imag), copysign(acos(x).real, x.imag))
    derivative: rsqrt(x - 1) * rsqrt(x + 1)
    ulp: {half: 0.51, f32: 1.5, f64: 1}
    complex_ulp: 5
    sample: [1, 100]

  atanh:
    doc: "The inverse hyperbolic tangent. ±1 gives ±inf."
    example: "[0.0, 0.5] ≈ [0.0, 0.549]"
    number: 45
    aliases: [arctanh]
    dtypes: [float, complex]
    expr:
      float: shaders.atanh(x)
      complex: |
        # The real part is half of ln(far / near), from the distances to 1 and -1. Right by 1, that is scaled by 2^-60.
        a = abs(x.real)
        b = x.imag
        near = hypot(1 - a, b)
        n = 60 if near < 1e-36 else 0
        excess = 4 * (a / (near + hypot(1 + a, b))) / shaders.ldexp(near, n)
        real = 0 if a == 0 or isinf(x) else 0.5 * shaders.log1p(excess) + 0.34657359027997264 * n
        imag = copysign(1.5707963267948966, b) if isinf(b) else 0.5 * atan2(b, 0.5 * ((1 - a) * (1 + a) - b * b))
        shaders.complex(copysign(real, x.real), imag)
    derivative: grad / ((1 - x) * (1 + x))
    ulp: {half: 0.51, f32: 1, f64: 1}
    complex_ulp: 4
    sample: [-1, 1]

  # ---- Error functions

  erf:
    doc: "The error function."
    example: "[0.0, 1.0] ≈ [0.0, 0.843]"
    number: 60
    dtypes: [float]
    expr: shaders.erf(x)
    derivative: 1.1283791670955126 * exp(-(x * x))
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}

  erfc:
    doc: "1 - erf(x), accurate where that is tiny."
    example: "[0.0, 1.0] ≈ [1.0, 0.157]"
    number: 61
    dtypes: [float]
    expr: shaders.erfc(x)
    derivative: -1.1283791670955126 * exp(-(x * x))
    ulp: {half: 0.51, f32: 4, f64: 4}

  erfinv:
    doc: "The inverse of erf. ±1 gives ±inf, and anything beyond gives NaN."
    example: "[0.0, 0.5] ≈ [0.0, 0.477]"
    number: 62
    dtypes: [float]
    expr: shaders.erfinv(x)
    derivative: 0.886226925452758 * exp(result * result)
    ulp: {half: 0.51, f32: 3, f64: 3}
    sample: [-1, 1]

  # ---- Gamma functions

  lgamma:
    doc: "ln |Γ(x)|. Zero, the negative integers and both infinities give inf."
    example: "[0.5, 5.0] ≈ [0.572, 3.178]"
    number: 63
    aliases: [gammaln]
    dtypes: [float]
    expr: shaders.lgamma(x)
    derivative: digamma(x)
    ulp: {half: 0.51, "f32, f64": 3 if x > 0 else 8}
    ulp_of: [0 if x > 0 else 1]
    sample: [0.01, 10]

  digamma:
    doc: "Γ'(x) / Γ(x). ±0 gives ∓inf, and the negative integers and -inf give NaN."
    example: "[1.0, 2.0] ≈ [-0.577, 0.423]"
    number: 64
    dtypes: [float]
    expr: shaders.digamma(x)
    derivative: |
      positive = shaders.trigamma(1 - x if x < 0.5 else x)
      square(pi / sin(pi * (x - round(x)))) - positive if x < 0.5 else positive
    ulp: {half: 0.51, "f32, f64": 3 if x > 0 else 8}
    ulp_of: [0 if x > 0 else 1]
    sample: [0.01, 10]

  # ---- Smooth activations

  gelu:
    doc: "x·Φ(x), where Φ is the normal distribution function: the exact GELU."
    example: "[-1.0, 1.0] ≈ [-0.159, 0.841]"
    number: 101
    dtypes: [float]
    expr: shaders.gelu(x)
    derivative: 0.5 * erfc(-0.7071067811865476 * x) + 0.3989422804014327 * x * exp(-0.5 * x * x)
    ulp: {half: 0.51, f32: 4, f64: 4}

  sigmoid:
    doc: "1 / (1 + e^-x)."
    example: "[0.0, 1.0] ≈ [0.5, 0.731]"
    number: 105
    aliases: [expit]
    dtypes: [float]
    expr: shaders.sigmoid(x)
    derivative: result * sigmoid(-x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  silu:
    doc: "x·sigmoid(x)."
    example: "[-1.0, 1.0] ≈ [-0.269, 0.731]"
    number: 103
    dtypes: [float]
    expr: shaders.silu(x)
    derivative: sigmoid(x) * (1 + x * sigmoid(-x))
    ulp: {half: 0.51, f32: 1, f64: 1}

  gelu_tanh:
    doc: "The tanh approximation of gelu: x·(1 + tanh(√(2/π)·(x + 0.044715·x³))) / 2."
    example: "[-1.0, 1.0] ≈ [-0.159, 0.841]"
    number: 102
    dtypes: [float]
    expr: shaders.gelu_tanh(x)
    derivative: |
      inner = x * (1.5957691216057308 + 0.07135481627260025 * x * x)
      bell = sigmoid(inner) * sigmoid(-inner)
      sigmoid(inner) + (0 if bell == 0 else bell * x * (1.5957691216057308 + 0.21406444881780076 * x * x))
    ulp: {half: 0.51, f32: 1, f64: 1}

  mish:
    doc: "x·tanh(softplus(x))."
    example: "[-1.0, 1.0] ≈ [-0.303, 0.865]"
    number: 104
    dtypes: [float]
    expr: shaders.mish(x)
    derivative: |
      soft = softplus(x)
      tanh(soft) + x * sigmoid(x) * square(1 / cosh(soft))
    ulp: {half: 0.51, f32: 1.5, f64: 1}

  softplus:
    doc: "ln(1 + e^(beta·x)) / beta, with no threshold."
    example: "[0.0, 1.0] ≈ [0.693, 1.313]"
    number: 107
    params: {beta: 1.0}
    requires: beta != 0
    dtypes: [float]
    expr: shaders.softplus(x, beta)
    derivative: sigmoid(beta * x)
    ulp: {half: 0.51, f32: 3, f64: 2}

  logit:
    doc: "ln(x / (1 - x)). With eps, x is first clamped to [eps, 1 - eps], where 1 - eps is not rounded."
    example: "[0.25, 0.75] ≈ [-1.099, 1.099]"
    number: 106
    params: {eps: optional}
    dtypes: [float]
    expr: shaders.logit(x, eps)
    derivative: |
      inside = grad / (x * (1 - x))
      0 if x < eps or x > 1 - eps else inside if 0 <= x <= 1 else nan
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [0, 1]

  softsign:
    doc: "x / (1 + |x|)."
    example: "[-1.0, 3.0] ≈ [-0.5, 0.75]"
    number: 108
    dtypes: [float]
    expr: shaders.softsign(x)
    derivative: square(1 / (1 + abs(x)))
    ulp: {half: 0.51, f32: 1, f64: 1}

  tanhshrink:
    doc: "x - tanh(x)."
    example: "[1.0, 2.0] ≈ [0.238, 1.036]"
    number: 109
    dtypes: [float]
    expr: shaders.tanhshrink(x)
    derivative: square(tanh(x))
    ulp: {half: 0.51, f32: 3, f64: 3}

  elu:
    doc: "x if x > 0, else alpha·(e^x - 1)."
    example: "[-1.0, 2.0] ≈ [-0.632, 2.0]"
    number: 116
    params: {alpha: 1.0}
    dtypes: [float]
    expr: shaders.elu(x, alpha)
    derivative: grad if x > 0 else grad * alpha * exp(x)
    ulp: {half: 0.51, f32: 3, f64: 3}

  selu:
    doc: "1.0507…·elu(x, alpha=1.6733…)."
    example: "[-1.0, 1.0] ≈ [-1.111, 1.051]"
    number: 114
    dtypes: [float]
    expr: shaders.selu(x)
    derivative: 1.0507009873554805 if x > 0 else 1.7580993408473768 * exp(x)
    ulp: {half: 0.51, f32: 3, f64: 2}

  hardswish:
    doc: "x·hardsigmoid(x)."
    example: "[-1.0, 1.0, 4.0] ≈ [-0.333, 0.667, 4.0]"
    number: 111
    dtypes: [float]
    expr: shaders.hardswish(x)
    derivative: 0 if x <= -3 else grad * (x / 3 + 0.5) if x < 3 else grad
    ulp: {half: 0.51, f32: 1, f64: 1}

  hardsigmoid:
    doc: "(x + 3) / 6, clamped to [0, 1]."
    example: "[-4.0, 0.0, 4.0] ≈ [0.0, 0.5, 1.0]"
    number: 112
    dtypes: [float]
    expr: shaders.hardsigmoid(x)
    derivative: grad / 6 if -3 < x < 3 else 0
    ulp: {half: 0.51, f32: 1, f64: 1}

  sprop:
    doc: "x·(1 - x), the variance of a sample proportion."
    example: "[0.25, 0.5] -> [0.1875, 0.25]"
    dtypes: [float]
    expr: x * (1 - x)
    derivative: 1 - 2 * x
    ulp: {half: 0.51, f32: 2, f64: 2}
    sample: [0, 1]

reductions:
  sum:
    doc: "The sum, pairwise. Integers wrap at 64 bits."
    example: "[[1, 2], [3, 4]], axis=1 -> [3, 7]"
    dtypes: [i64, u64, float, complex]
    promotes: {"bool, signed": i64, unsigned: u64}
    identity: {int: 0, float: -0.0, complex: -0j}
    combine: total1 + total2
    finish:  # As in NumPy, it is never -0.
      int, float: 0 if total == 0 else total
      complex: shaders.complex(0 if total.real == 0 else total.real, 0 if total.imag == 0 else total.imag)
    empty: 0

  sum_squares:
    doc: "The sum of x²."
    example: "[[1, 2], [3, 4]], axis=1 -> [5, 25]"
    like: sum
    dtypes: [i64, u64, float]
    identity: {int: 0, float: -0.0}
    finish: 0 if total == 0 else total
    map: x * x

  prod:
    doc: "The product."
    example: "[[1, 2], [3, 4]], axis=1 -> [2, 12]"
    like: sum
    identity: 1
    combine: total1 * total2
    finish: total
    empty: 1

  count_nonzero:
    doc: "How many elements are other than zero, as an i64. NaN counts, and -0 does not."
    example: "[[0, 2], [3, 4]], axis=1 -> [1, 2]"
    dtypes: [bool]
    promotes: {"int, float, complex": bool}
    identity: 0
    map: 1 if x else 0
    combine: total1 + total2
    empty: 0

  any:
    doc: "Whether any element is other than zero."
    example: "[[0, 0], [0, 4]], axis=1 -> [False, True]"
    like: count_nonzero
    identity: "False"
    map: x
    combine: total1 or total2

  all:
    doc: "Whether every element is other than zero."
    example: "[[0, 2], [3, 4]], axis=1 -> [False, True]"
    like: any
    identity: "True"
    combine: total1 and total2
    empty: 1

  mean:
    doc: "The sum over the count."
    example: "[[1, 2], [3, 4]], axis=1 -> [1.5, 3.5]"
    like: sum
    dtypes: [float, complex]
    promotes: {"bool, int": f64}
    identity: 0
    finish: total / count
    empty: nan

  # Chan, Golub and LeVeque's pairwise update, in which no large sums of squares cancel. A run's mean is kept as one
  # of its elements plus a shift, so that a mean far from zero costs no digits either.
  var:
    doc: "The variance: the sum of squared distances from the mean, over the count less ddof."
    example: "[1.0, 2.0, 6.0], ddof=1 ≈ 7.0"
    like: mean
    params: {ddof: 0}
    state: [n, base, shift, squares]
    identity: 0, 0, 0, 0
    map: {float: "weight, x, 0, x - x", complex: "weight, x, 0, (x - x).real + (x - x).imag"}
    combine:
      float: |
        n = n1 + n2
        share = shaders.share(n2, n)
        base = base2 if n1 == 0 else base1
        step = (base2 - base) + (shift2 - shift1)
        n, base, shift1 + step * share, squares1 + squares2 + step * (n1 * share) * step
      complex: |
        n = n1 + n2
        share = shaders.share(n2, n)
        base = base2 if n1 == 0 else base1
        step = (base2 - base) + (shift2 - shift1)
        added = step.real * (n1 * share) * step.real + step.imag * (n1 * share) * step.imag
        n, base, shift1 + shaders.complex(step.real * share, step.imag * share), squares1 + squares2 + added
    finish: squares / relu(count - ddof)

  std:
    doc: "The square root of the variance."
    example: "[[1.0, 3.0], [0.0, 4.0]], axis=1 ≈ [1.0, 2.0]"
    like: var
    finish: sqrt(squares / relu(count - ddof))

  logsumexp:
    doc: "ln of the sum of e^x, without overflow."
    example: "[1000.0, 1000.0] ≈ 1000.693"
    dtypes: [float]
    state: [top, scaled]
    identity: -inf, 0
    map: x, weight
    combine: |
      gap = shaders.gap(top1, top2)
      first = not signbit(gap)
      lesser = (scaled2 if first else scaled1) * shaders.fading(gap)
      top1 if first else top2, (scaled1 if first else scaled2) + lesser
    finish: top + log(scaled)
    empty: -inf

  # Floats are compared as integer keys, which costs one instruction and flushes nothing.
  max:
    doc: "The largest element. NaN wins, and +0 is above -0."
    example: "[[1, 5], [4, 2]], axis=1 -> [5, 4]"
    aliases: [amax]
    dtypes: [bool, int, float]
    identity: {"bool, int": least, float: 0}
    map: {"bool, int": x, float: shaders.to_key(x)}
    combine: maximum(total1, total2)
    finish: {"bool, int": total, float: shaders.from_key(total)}

  min:
    doc: "The smallest element. NaN wins, and -0 is below +0."
    example: "[[1, 5], [4, 2]], axis=1 -> [1, 2]"
    aliases: [amin]
    dtypes: [bool, int, float]
    identity: {"bool, int": largest, float: 0}
    map: {"bool, int": x, float: shaders.to_key(-x)}
    combine: {"bool, int": "minimum(total1, total2)", float: "maximum(total1, total2)"}
    finish: {"bool, int": total, float: -shaders.from_key(total)}

  argmax:
    doc: "The index of the first largest element, or of the first NaN, as an i64."
    example: "[[1, 5], [4, 2]], axis=1 -> [1, 0]"
    dtypes: [bool, int, float]
    state: [at, key]
    identity: {"bool, int": "0x7FFFFFFFFFFFFFFF, least", float: "0x7FFFFFFFFFFFFFFF, 0"}
    map: {"bool, int": "index, x", float: "index, shaders.tying_key(x)"}
    combine: |
      first = key1 > key2 or (key1 == key2 and at1 < at2)
      at1 if first else at2, key1 if first else key2

  argmin:
    doc: "The index of the first smallest element, or of the first NaN, as an i64."
    example: "[[1, 5], [4, 2]], axis=1 -> [0, 1]"
    like: argmax
    map: {"bool, int": "index, ~x", float: "index, shaders.tying_key(-x)"}

scans:
  cumsum:
    doc: "The sum of the elements up to each one."
    example: "[1, 2, 3, 4] -> [1, 3, 6, 10]"
    like: sum
    finish: total

  cumprod:
    doc: "The product of the elements up to each one."
    example: "[1, 2, 3, 4] -> [1, 2, 6, 24]"
    like: prod

  cummax:
    doc: "The largest element so far. NaN sticks."
    example: "[2, 1, 4, 3] -> [2, 2, 4, 4]"
    like: max

  cummin:
    doc: "The smallest element so far. NaN sticks."
    example: "[3, 4, 1, 2] -> [3, 3, 1, 1]"
    like: min

primitives:
  stop_gradient:
    doc: |
      Give the same values, through which no gradient flows.

      Args:
          x: An array.
          out: An array to write to.

      Example:
          >>> krnl.grad(lambda x: (x * krnl.stop_gradient(x)).sum())(krnl.full(2, 3.0)).tolist()
          [3.0, 3.0]
    dtypes: [bool, int, float, complex]
