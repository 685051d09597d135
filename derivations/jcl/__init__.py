"""Jung, Chung and Lee: detection in the spiked Wigner, mean and covariance models."""

from spiketheory import Paper, Section

from ._axioms import AXIOMS


def _for_noise(noise):
    from ._any_noise import claims_for

    return claims_for(noise)


paper = Paper(
    "JCL",
    "Jung, Chung and Lee, Detection problems in the spiked matrix models (16 January 2023)",
    prefix="jcl",
    note="A machine transcription of this version was checked, and nothing is claimed of any other.",
    order=1,
    axioms=AXIOMS,
    letters={
        "snr": [r"\omega", r"\lambda_\ell", r"\lambda"],
        "ratio": ["d_0"],
        "rank": ["k"],
        "sfrak": [r"\mathfrak{s}"],
        "sfrak'": [r"\mathfrak{s}'"],
        "gammahat": [r"\hat{\gamma}"],
        "p_lowest": [r"\mathbb{P}(k=0)"],
        "p_highest": [r"\mathbb{P}(k=4)"],
        "Lambda_half": [r"\Lambda^{1/2}"],
        "sqrt_NS": [r"\sqrt{NS}"],
        "statistic": ["L"],
    },
    statements={
        "Theorem 4.1": "4.12 4.13",
        "Remark 4.3": "4.15",
        "Theorem 4.4": "4.17 4.18 4.19 4.20",
        "Theorem 4.5": "4.22 4.23 4.24",
        "Theorem 4.7": "4.27 4.28 4.29 4.30",
        "Theorem 5.3": "5.1",
        "Theorem 5.5": "5.2",
        "Theorem 5.6": "5.3 5.4 5.5",
        "Lemma B.8": "B.28 B.29 B.30",
        "Remark B.9": "B.31 B.32",
        "Lemma B.11": "B.40",
        "Lemma C.1": "C.21",
        "Lemma C.2": "C.39",
        "Lemma C.7": "C.70",
    },
    figures=range(1, 8),
    for_noise=_for_noise,
    sections=[
        Section(
            "1 Introduction",
            {"1_introduction": "1.7 1.8 1.9 Sec1-Gamma Sec1-additive-beats-mult Sec1-error-monotone"},
        ),
        Section(
            "2 Preliminaries",
            {"2_preliminaries": "2.1 2.2 2.3 2.4 Sec2.2-wigner-outlier Sec2.2-rect-outlier 2.6 2.8"},
        ),
        Section(
            "3 Transformed PCA",
            {
                "3_transformed_pca": "3.2 Sec3.1-Fisher-bound 3.3 Thm3.3-eigenvalue Thm3.3-overlap "
                "Thm3.4-eigenvalue Thm3.4-overlap Thm3.5-alpha Thm3.5-lambda-g Thm3.5-eigenvalue "
                "Thm3.5-overlap Sec3.1-lambda-g-bound Sec3.1-factorisation Sec3.1-LGXU",
            },
        ),
        Section(
            "4 Weak detection",
            {
                "4a_tests_rectangular": "4.2 4.3 4.4 4.5 4.6 4.7 4.8 Sec4.1-gaussian-error 4.16 4.17 4.18 "
                "4.19 4.20 4.26 4.27 4.28 4.29 4.30",
                "4b_tests_wigner": "4.9 4.10 4.11 4.12 4.13 Thm4.2-error 4.15 4.31 4.32 4.21 4.22 4.23 4.24 "
                "Thm4.6-error",
            },
        ),
        Section(
            "5 Central limit theorems",
            {
                "5_central_limits": "Thm5.2-mean Thm5.2-variance Thm5.2-optimality Thm5.2-phi Rem5.4-mean "
                "5.1 Thm5.3-variance Thm5.3-optimality Thm5.3-phi Rem5.4-mean-tilde 5.2 Thm5.5-mean "
                "Thm5.5-variance Thm5.5-optimality Thm5.5-phi Rem5.7-mean 5.3 5.4 5.5 Thm5.6-phi "
                "Rem5.7-mean-tilde",
            },
        ),
        Section(
            "A Examples",
            {
                "appendix_a/1_densities": "A.1 A.3 A.15 A.1.1-Fg A.2.1-Fg A.1.1-threshold A.2.1-sqrtd0 "
                "A.2.1-threshold A.2.1-ga A.18 A.2.1-Fg-mult A.2.1-lambda-g A.7 A.1.3-w4 A.1.3-h A.1.3-Fg "
                "A.1.3-GH A.1.3-w4tilde A.1.3-Mtilde A.1.3-threshold",
                "appendix_a/2_tests": "A.5 A.1.2-critical-value A.6 A.11 A.12 A.13 A.1.4-general-error A.8 "
                "A.1.3-critical-value A.9 A.1.3-Ltilde A.1.3-critical-value-tilde A.10 A.20 "
                "A.2.2-critical-value A.2.2-error A.21 A.2.2-critical-value-tilde A.2.2-error-tilde",
            },
        ),
        Section(
            "B Proofs for transformed PCA",
            {
                "appendix_b/1_local_laws": "DefB.1 B.1 LemB.3 B.2 LemB.4",
                "appendix_b/2_additive_outliers": "B.8 B.2-secular B.9 B.10 B.3-secular",
                "appendix_b/4_multiplicative_outliers": "B.11 B.13 B.14 B.15 B.16 LemB.6 B.17 B.18 B.19 B.20 "
                "B.4-ab-relations B.21 B.22",
                "appendix_b/5_optimal_transforms": "B.23 B.25 B.24 B.26 B.5.2-collected-1 B.5.2-collected-2 "
                "B.5.2-alpha B.5.2-lambda-g B.5.2-lambda-alpha B.5.2-lambda-sqrtF",
                "appendix_b/6a_correlated_laws": "B.28 B.29 B.30 B.31 B.32 B.40 B.42 B.45 B.45-identity B.46 "
                "LemB.12 B.6-polarisation",
                "appendix_b/6b_linearisation": "B.34 B.35 B.36 LemB.10 B.41 B.43 B.47",
                "appendix_b/6c_minor_expansions": "B.6.3-ZB B.49 B.6.3-op-a B.6.3-op-b-Gab B.6.3-op-b-Gaa "
                "B.6.3-op-b-AGA B.6.3-op-b-AGB-aa B.6.3-op-b-BGA B.6.3-op-b-AGB B.50 B.51",
            },
        ),
        Section(
            "C Proofs of the central limit theorems",
            {
                "appendix_c/1a_wigner": "C.1 C.4 C.5 C.2 C.6 C.7 C.9 C.10",
                "appendix_c/1b_mean_resolvent": "C.13 C.14 C.15 C.16 C.17 C.18 C.19 C.23",
                "appendix_c/1c_mean_limits": "C.21 C.24 C.25 C.26 C.27 C.28 C.29 C.30 C.31 C.32",
                "appendix_c/1d_covariance": "C.35 C.36 C.37 C.38 C.39 C.40 C.41 C.42 C.43",
                "appendix_c/2a_transformed_entries": "C.47 C.49 C.50 C.51 C.52 C.2-Sij C.54 C.57 C.91",
                "appendix_c/2b_transformed_limits": "C.44 C.2-total-shift C.70 C.72 C.74 C.75 C.77 C.83 C.85 "
                "C.72-tau1 C.86",
                "appendix_c/2c_conclusion": "C.80 C.81 C.82 C.88 C.84 C.87",
                "appendix_c/3a_variance_profile": "C.68 C.69 C.93 C.94 C.95 C.108 C.109 C.59 C.60",
                "appendix_c/3b_linearisation": "C.64 C.89 C.90 C.91 C.93 C.94 C.95 C.100 C.103 "
                "C.115 C.116 C.117 C.121 C.127 C.128",
                "appendix_c/4a_optimal_function": "C.132 C.133 C.134 C.135 C.136 C.139 C.141 C.142 C.144 "
                "C.4-c0 C.145 C.146 C.147 C.148",
                "appendix_c/4b_chebyshev": "C.137 C.138 C.140",
            },
        ),
    ],
)
