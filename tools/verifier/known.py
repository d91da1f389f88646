"""Where the two verifiers are known to differ. Each entry is a pattern for the op, and one for the refusal."""

import re

REFUSED_ONLY_BY_DOWNHAUL = [
    # The specification requires these, and jaxlib does not test them.
    (r"compare", r"compares only|compare as"),
    (r"dynamic_conv", r"the result must have|one rank|window"),
    (r"dynamic_", r"one integer for each dimension|one element type|one rank"),
    (r"bitcast_convert", r"the shapes must be equal"),
    (r"rng_bit_generator", r"its types must fit"),
    (r"fft", r"fft_length|the last size"),
    (r"scatter", r"as many inputs as updates|groups of equal size"),
    (r"", r"the body must take and return tensors"),
    # jaxlib often overlooks a size that exceeds its bound.
    (r"convert|compare|clamp|complex|is_finite|real|imag|abs|select|map", r"exceed the bound"),
    (r"batch_norm|all_reduce|collective_reduce|reduce_scatter", r"for each feature|shape|element types"),
    # No lowering exists for these.
    (r"chlo.broadcast_", r"the elements|one element type|the operands broadcast to"),
]

REFUSED_ONLY_BY_JAXLIB = [
    # This depends on the hardware, and the specification allows it.
    (r"dot_general", r"not known to be supported"),
    # jaxlib reads past the scales of a dynamic dimension.
    (r"broadcast_in_dim", r"mismatch result scale"),
    # CHLO's ops are taken with more types than XLA allows.
    (r"chlo\.", r"same shape and base type|(operand|result) #\d must be|inferred type"),
]


def is_known(op: str, ours: str, theirs: str) -> bool:
    """MHLO has no specification. Its ops are verified as StableHLO's, which jaxlib does a little differently."""
    known = REFUSED_ONLY_BY_DOWNHAUL if ours else REFUSED_ONLY_BY_JAXLIB
    return op.startswith("mhlo.") or any(re.search(name, op) and re.search(why, ours or theirs) for name, why in known)
