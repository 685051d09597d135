"""The axioms from which the package derives what each row is held against."""

wigner_outliers = "Sec2.2-wigner-outlier Thm3.3-eigenvalue Thm3.3-overlap A.1.1-threshold A.1.3-threshold"
mean_outliers = "Sec2.2-rect-outlier Thm3.4-eigenvalue Thm3.4-overlap A.2.1-sqrtd0 A.2.1-threshold"
covariance_outliers = "Sec2.2-rect-outlier Thm3.5-eigenvalue Thm3.5-overlap B.22"
wigner_statistics = "4.9 4.21 A.5 A.11 A.8 A.1.3-Ltilde"
gram_statistics = "4.3 4.16 4.26 A.20 A.21"

AXIOMS = {
    "axiom:semicircle": f"{wigner_outliers} {wigner_statistics} 2.1 2.2 B.1 LemB.3 B.2-secular C.1 "
    "C.5 C.6 C.9 C.10 C.28 C.29 C.30 C.44 C.2-total-shift",
    "axiom:marchenko_pastur": f"{mean_outliers} {covariance_outliers} {gram_statistics} 2.3 2.4 2.8 5.2 "
    "5.3 C.84 B.2 LemB.4 B.10 B.3-secular LemB.6 B.17 B.18 B.19 B.20 B.28 "
    "B.29 B.30 B.31 B.32 B.40 B.42 B.45 B.45-identity B.46 LemB.12 "
    "B.6-polarisation B.50 C.21 C.24 C.25 C.26 C.27 C.28 C.29 C.39 C.40 C.41 "
    "C.42 C.43 C.59 C.60 C.68 C.69 C.70 C.72 C.72-tau1 C.74 C.75 C.77 C.83 "
    "C.85 C.86 C.93 C.94 C.95 C.108 C.109",
    "axiom:additive": f"{wigner_outliers}",
    "axiom:rectangular": f"{mean_outliers}",
    "axiom:multiplicative": f"{covariance_outliers}",
    "axiom:additive_snr": "Sec1-additive-beats-mult Thm3.3-eigenvalue Thm3.3-overlap "
    "Thm3.4-eigenvalue Thm3.4-overlap A.1.1-threshold A.1.3-threshold "
    "A.2.1-threshold",
    "axiom:multiplicative_snr": "Sec1-additive-beats-mult Thm3.5-alpha Thm3.5-lambda-g Thm3.5-eigenvalue "
    "Thm3.5-overlap A.2.1-lambda-g B.5.2-alpha B.5.2-lambda-alpha",
    "axiom:wigner": "1.7 Sec1-error-monotone 4.9 4.10 4.11 4.12 4.13 Thm4.2-error 4.15 4.31 "
    "4.32 Thm5.2-mean Thm5.2-variance Thm5.2-optimality Thm5.2-phi "
    "Rem5.4-mean A.5 A.1.2-critical-value A.6 A.11 A.12 A.13 "
    "A.1.4-general-error A.8 A.1.3-critical-value A.9",
    "axiom:transformed_wigner": "4.21 4.22 4.23 4.24 Thm4.6-error 5.1 Thm5.3-variance Thm5.3-optimality "
    "Thm5.3-phi Rem5.4-mean-tilde A.1.3-Ltilde A.1.3-critical-value-tilde "
    "A.10 C.2-total-shift",
    "axiom:gram": "1.8 4.2 4.3 4.4 4.5 4.6 4.7 4.8 4.16 4.17 4.18 4.19 4.20 Thm5.5-mean "
    "Thm5.5-variance Thm5.5-optimality Thm5.5-phi Rem5.7-mean A.20 "
    "A.2.2-critical-value A.2.2-error C.30 C.31 C.32 C.43 C.74 C.75 C.132 "
    "C.136 C.139 C.141 C.142 C.144 C.4-c0 C.146 C.147 C.148",
    "axiom:transformed_gram": "4.26 4.27 4.28 4.29 4.30 5.4 5.5 Thm5.6-phi Rem5.7-mean-tilde A.21 "
    "A.2.2-critical-value-tilde A.2.2-error-tilde C.77 C.81 C.82 C.83 C.85 "
    "C.87 C.88",
}
