"""Compares the verifier of the HLO dialects with jaxlib's, on valid ops and on random changes to them."""
