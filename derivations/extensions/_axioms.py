"""The axioms from which the package derives what each row is held against."""

cross = "cross-edge cross-additive cross-latent cross-beats-self"

AXIOMS = {
    "axiom:semicircle": "outlier-fluctuation free-sum",
    "axiom:marchenko_pastur": "multiplicative-threshold outlier-fluctuation edge joint-beats-self "
    "cross-is-free-product marchenko-pastur-series lower-edge-float-form "
    "population-spike population-clt",
    "axiom:cross_covariance": f"{cross} cross-is-free-product",
    "axiom:wachter": "wachter lower-edge-float-form cca-outlier",
    "axiom:free_sum": "free-sum",
    "axiom:free_product": "cross-is-free-product population-spike",
    "axiom:additive": "outlier-fluctuation joint-beats-self free-sum",
    "axiom:multiplicative": "multiplicative-threshold outlier-fluctuation",
    "axiom:rectangular": f"{cross} outlier-fluctuation",
    "axiom:population": "population-spike population-clt",
    "axiom:multiplicative_snr": "multiplicative-threshold multiplicative-test",
    "axiom:multiplicative_trace": "multiplicative-test",
    "axiom:wishart_sum": "optimal-outlier optimal-overlap cca-outlier cca-overlap",
    "axiom:block_overlap": "joint-beats-self",
    "axiom:latent_as_additive": "cross-latent",
    "axiom:wigner": "scaling-wigner",
    "axiom:gram": "centring scaling edge population-clt",
    "axiom:transformed_wigner": "transformed-rank",
    "axiom:transformed_gram": "multiplicative-test transformed-rank",
    "axiom:population_limit": "population-clt",
}
