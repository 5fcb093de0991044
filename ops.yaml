# krnl's ops. A row here gives an op its Python function, its kernels, its line in docs/ops.md, its
# accuracy test and its benchmark. docs/adding-an-op.md walks through one.
#
# A row's name is its function's. Its keys:
#
#   dtypes    Required. The dtypes that it computes in: names (bool, i8 ... u64, f16, bf16, f32, f64) or
#             the groups signed, unsigned, int, half and float. As in NumPy, another input is promoted
#             to the first of them that can hold it.
#   expr      Required. What it computes, in the expression language below.
#   doc       One sentence for the docstring and the docs.
#   number    Its value in krnl.UnaryKind.
#   aliases   Other names of the function.
#   inputs    The names of its array operands. The default is [x].
#   params    Its scalar parameters, as `name: default`. The default is a number, `required`, or
#             `optional` (None, which the expression sees as NaN). A parameter has the compute type,
#             unless it is given as {dtype: ..., default: ...}.
#   requires  A condition on the parameters. A call that breaks it raises ValueError.
#   refuses   Dtypes that raise TypeError instead of being promoted.
#   ulp       The greatest error of a float result, in units in the last place of the exact value. 0.5
#             is correctly rounded. The tests read it here. It may depend on inputs and parameters.
#   ulp_of    Other magnitudes: the unit is then the last place of the largest of these and the result.
#   sample    [low, high]: typical inputs, for benchmarks and tests. The default is [-4, 4].
#
# `expr` and `ulp` are one value, or a mapping from dtypes and groups to values.
#
# Expressions are a subset of Python, parsed and never executed:
#
#   numbers, inf, nan, pi     They take the type of what they meet. f16 and bf16 compute in f32.
#   inputs, params, width     `width` is the number of bits in the dtype.
#   + - * / & | ^ ~           With NumPy's meaning. No two are ever fused or reordered.
#   < <= > >= == != and or not
#   a if condition else b
#   relu(x)                   Calls another row.
#   shaders.exp(x)            Calls the routine exp_<dtype> in shaders/; see shaders/README.md.
#   name = ...                On lines before the result.

version: 1

ops:
  # ---- Signs and powers

  neg:
    doc: "-x. Integers wrap."
    number: 0
    aliases: [negative]
    dtypes: [int, float]
    refuses: [bool]
    expr: -x
    ulp: 0

  abs:
    doc: "|x|. The least signed integer stays as it is."
    number: 1
    aliases: [absolute]
    dtypes: [bool, int, float]
    expr:
      bool, unsigned: x
      signed: -x if x < 0 else x
      float: shaders.abs(x)
    ulp: 0

  sign:
    doc: "-1, 0 or 1. Both zeros give +0."
    number: 2
    dtypes: [int, float]
    refuses: [bool]
    expr:
      unsigned: 1 if x != 0 else 0
      signed: 1 if x > 0 else -1 if x < 0 else 0
      float: 0 if x == 0 else x if shaders.isnan(x) else shaders.copysign(1, x)
    ulp: 0

  square:
    doc: "x²."
    number: 4
    aliases: [pow2]
    dtypes: [int, float]
    expr: x * x
    ulp: 0.5

  cube:
    doc: "x³."
    number: 5
    dtypes: [int, float]
    expr: x * x * x
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}

  affine:
    doc: "a·x + b. The product is rounded to the compute type before the sum is."
    number: 131
    params: {a: required, b: required}
    dtypes: [int, float]
    expr: a * x + b
    ulp: {half: 0.51, f32: 1, f64: 1}
    ulp_of: [a * x]

  # ---- Rounding

  floor:
    doc: "The greatest whole number not above x."
    number: 50
    dtypes: [bool, int, float]
    expr: {"bool, int": x, float: shaders.floor(x)}
    ulp: 0

  ceil:
    doc: "The least whole number not below x."
    number: 51
    dtypes: [bool, int, float]
    expr: {"bool, int": x, float: shaders.ceil(x)}
    ulp: 0

  round:
    doc: "The nearest whole number, with ties to even."
    number: 52
    dtypes: [bool, int, float]
    expr: {"bool, int": x, float: shaders.round(x)}
    ulp: 0

  trunc:
    doc: "x rounded toward zero."
    number: 53
    dtypes: [bool, int, float]
    expr: {"bool, int": x, float: shaders.trunc(x)}
    ulp: 0

  frac:
    doc: "x - trunc(x). Whole numbers give +0, and infinities NaN."
    number: 54
    dtypes: [float]
    expr: shaders.frac(x)
    ulp: 0

  # ---- Bits

  bitwise_not:
    doc: "~x."
    number: 70
    aliases: [bitwise_invert, invert]
    dtypes: [bool, int]
    expr: ~x

  popcount:
    doc: "The number of set bits, in the dtype of x."
    number: 71
    dtypes: [int]
    expr: shaders.popcount(x, width)

  clz:
    doc: "The number of leading zero bits. Zero gives the width."
    number: 72
    dtypes: [int]
    expr: shaders.clz(x, width)

  ctz:
    doc: "The number of trailing zero bits. Zero gives the width."
    number: 73
    dtypes: [int]
    expr: shaders.ctz(x, width)

  # ---- Piecewise linear activations. Each condition is false for NaN, so that it passes through.

  relu:
    doc: "max(x, 0)."
    number: 100
    dtypes: [int, float]
    expr: 0 if x <= 0 else x
    ulp: 0

  relu6:
    doc: "x clamped to [0, 6]."
    number: 110
    dtypes: [int, float]
    expr: 6 if x > 6 else relu(x)
    ulp: 0
    sample: [-8, 8]

  hardtanh:
    doc: "x clamped to [min_val, max_val]."
    number: 113
    params: {min_val: -1.0, max_val: 1.0}
    requires: min_val <= max_val
    dtypes: [int, float]
    expr: min_val if x < min_val else max_val if x > max_val else x
    ulp: 0.5

  step:
    doc: "1 if x > 0, else 0. NaN gives 0."
    number: 122
    dtypes: [int, float]
    expr: 1 if x > 0 else 0
    ulp: 0

  threshold:
    doc: "x if x > threshold, else value."
    number: 119
    params: {threshold: required, value: required}
    dtypes: [int, float]
    expr: value if x <= threshold else x
    ulp: 0.5

  leaky_relu:
    doc: "x if x > 0, else alpha·x."
    number: 115
    params: {alpha: 0.01}
    dtypes: [float]
    expr: x if x > 0 else alpha * x
    ulp: {half: 0.51, f32: 0.5, f64: 0.5}

  hardshrink:
    doc: "x if |x| > lambd, else 0."
    number: 117
    params: {lambd: 0.5}
    dtypes: [float]
    expr: 0 if abs(x) <= lambd else x
    ulp: 0

  softshrink:
    doc: "x moved toward 0 by lambd, and no further."
    number: 118
    params: {lambd: 0.5}
    requires: lambd >= 0
    dtypes: [float]
    expr: 0 if abs(x) <= lambd else x - shaders.copysign(lambd, x)
    ulp: {half: 0.51, f32: 0.5, f64: 0.5}

  # ---- Exponentials

  exp:
    doc: "e^x."
    number: 20
    dtypes: [float]
    expr: shaders.exp(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  exp2:
    doc: "2^x. It is exact for whole x."
    number: 21
    dtypes: [float]
    expr: shaders.exp2(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  expm1:
    doc: "e^x - 1, without the cancellation near 0."
    number: 22
    dtypes: [float]
    expr: shaders.expm1(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}

  # ---- Logarithms

  log:
    doc: "The natural logarithm."
    number: 23
    dtypes: [float]
    expr: shaders.log(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [0.001, 100]

  log2:
    doc: "The logarithm to base 2. It is exact for powers of two."
    number: 24
    dtypes: [float]
    expr: shaders.log2(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [0.001, 100]

  log10:
    doc: "The logarithm to base 10. It is exact for powers of ten."
    number: 25
    dtypes: [float]
    expr: shaders.log10(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [0.001, 100]

  log1p:
    doc: "ln(1 + x), without the loss of a small x."
    number: 26
    dtypes: [float]
    expr: shaders.log1p(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [-0.9, 10]

  log_nz:
    doc: "0 if x is zero, else ln x."
    dtypes: [float]
    expr: 0 if x == 0 else log(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [0.001, 100]

  logaddexp:
    doc: "ln(e^x + e^y), without overflow."
    inputs: [x, y]
    dtypes: [float]
    expr: shaders.logaddexp(x, y)
    ulp: {half: 0.51, f32: 2, f64: 2}
    ulp_of: [x, y]

  # ---- Roots and general powers

  pow:
    doc: "x^y, with the special cases of C99: x^0 and 1^y are 1 even for NaN, and a negative x needs a whole y."
    aliases: [power]
    inputs: [x, y]
    dtypes: [float]
    expr: shaders.pow(x, y)
    ulp: {half: 0.51, f32: 1, f64: 1.5}
    sample: [0.01, 8]

  powi:
    doc: "x^n for an integer n, by squaring if |n| < 64. n = 0 gives 1 even for NaN."
    number: 121
    params: {n: {dtype: i32}}
    dtypes: [float]
    expr: shaders.powi(x, n)
    ulp: {half: 0.51, f32: 1, f64: 1.5}

  # ---- Trigonometric functions

  sin:
    doc: "The sine of x radians."
    number: 30
    dtypes: [float]
    expr: shaders.sin(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  cos:
    doc: "The cosine of x radians."
    number: 31
    dtypes: [float]
    expr: shaders.cos(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  tan:
    doc: "The tangent of x radians."
    number: 32
    dtypes: [float]
    expr: shaders.tan(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}

  asin:
    doc: "The inverse sine, in [-π/2, π/2]. NaN for |x| > 1."
    number: 33
    aliases: [arcsin]
    dtypes: [float]
    expr: shaders.asin(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [-1, 1]

  acos:
    doc: "The inverse cosine, in [0, π]. NaN for |x| > 1."
    number: 34
    aliases: [arccos]
    dtypes: [float]
    expr: shaders.acos(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [-1, 1]

  atan:
    doc: "The inverse tangent, in [-π/2, π/2]."
    number: 35
    aliases: [arctan]
    dtypes: [float]
    expr: shaders.atan(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  atan2:
    doc: "The angle of the point (x, y), in [-π, π]. Zeros and infinities are treated as in C99."
    aliases: [arctan2]
    inputs: [y, x]
    dtypes: [float]
    expr: shaders.atan2(y, x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  # ---- Hyperbolic functions

  sinh:
    doc: "The hyperbolic sine."
    number: 40
    dtypes: [float]
    expr: shaders.sinh(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1.5}

  cosh:
    doc: "The hyperbolic cosine."
    number: 41
    dtypes: [float]
    expr: shaders.cosh(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  tanh:
    doc: "The hyperbolic tangent."
    number: 42
    dtypes: [float]
    expr: shaders.tanh(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1}

  asinh:
    doc: "The inverse hyperbolic sine."
    number: 43
    aliases: [arcsinh]
    dtypes: [float]
    expr: shaders.asinh(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1}

  acosh:
    doc: "The inverse hyperbolic cosine. NaN below 1."
    number: 44
    aliases: [arccosh]
    dtypes: [float]
    expr: shaders.acosh(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1}
    sample: [1, 100]

  atanh:
    doc: "The inverse hyperbolic tangent. ±1 gives ±inf."
    number: 45
    aliases: [arctanh]
    dtypes: [float]
    expr: shaders.atanh(x)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [-1, 1]

  # ---- Error functions

  # ---- Gamma functions

  # ---- Smooth activations

  sigmoid:
    doc: "1 / (1 + e^-x)."
    number: 105
    aliases: [expit]
    dtypes: [float]
    expr: shaders.sigmoid(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  silu:
    doc: "x·sigmoid(x)."
    number: 103
    dtypes: [float]
    expr: shaders.silu(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  gelu_tanh:
    doc: "The tanh approximation of gelu: x·(1 + tanh(√(2/π)·(x + 0.044715·x³))) / 2."
    number: 102
    dtypes: [float]
    expr: shaders.gelu_tanh(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  mish:
    doc: "x·tanh(softplus(x))."
    number: 104
    dtypes: [float]
    expr: shaders.mish(x)
    ulp: {half: 0.51, f32: 1.5, f64: 1}

  softplus:
    doc: "ln(1 + e^(beta·x)) / beta, with no threshold."
    number: 107
    params: {beta: 1.0}
    requires: beta != 0
    dtypes: [float]
    expr: shaders.softplus(x, beta)
    ulp: {half: 0.51, f32: 3, f64: 2}

  logit:
    doc: "ln(x / (1 - x)). With eps, x is first clamped to [eps, 1 - eps], where 1 - eps is not rounded."
    number: 106
    params: {eps: optional}
    dtypes: [float]
    expr: shaders.logit(x, eps)
    ulp: {half: 0.51, f32: 1, f64: 1}
    sample: [0, 1]

  softsign:
    doc: "x / (1 + |x|)."
    number: 108
    dtypes: [float]
    expr: shaders.softsign(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  tanhshrink:
    doc: "x - tanh(x)."
    number: 109
    dtypes: [float]
    expr: shaders.tanhshrink(x)
    ulp: {half: 0.51, f32: 3, f64: 3}

  elu:
    doc: "x if x > 0, else alpha·(e^x - 1)."
    number: 116
    params: {alpha: 1.0}
    dtypes: [float]
    expr: shaders.elu(x, alpha)
    ulp: {half: 0.51, f32: 3, f64: 3}

  selu:
    doc: "1.0507…·elu(x, alpha=1.6733…)."
    number: 114
    dtypes: [float]
    expr: shaders.selu(x)
    ulp: {half: 0.51, f32: 3, f64: 2}

  hardswish:
    doc: "x·hardsigmoid(x)."
    number: 111
    dtypes: [float]
    expr: shaders.hardswish(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  hardsigmoid:
    doc: "(x + 3) / 6, clamped to [0, 1]."
    number: 112
    dtypes: [float]
    expr: shaders.hardsigmoid(x)
    ulp: {half: 0.51, f32: 1, f64: 1}

  sprop:
    doc: "x·(1 - x), the variance of a sample proportion."
    dtypes: [float]
    expr: x * (1 - x)
    ulp: {half: 0.51, f32: 2, f64: 2}
    sample: [0, 1]
