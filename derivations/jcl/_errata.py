"""The mistakes of JCL, each with its smallest correction. Their rows refute the printed forms."""

from functools import partial

from spiketheory import Erratum

slip, transcription = partial(Erratum, kind="slip"), partial(Erratum, kind="transcription")

# Results that change.

atom_at_zero = Erratum(
    "The centring omits the atom at zero",
    "(2.8), (4.3), (5.2), (5.3), (C.84)",
    r"- M \int_{d_-}^{d_+}",
    r"- \max(0, M - N) f(0) - M \int_{d_-}^{d_+}",
    "It is right for M ≤ N. Section 2.1 allows any d₀, and for M > N there are M − N eigenvalues at zero. "
    "In (4.3), where f is φ_ω, the closed form already has this term.",
)
diagonal_density = Erratum(
    "The diagonal's density is not standardised",
    "Assumption 3.1, (3.2)",
    r"\sqrt{N}W_{ii}",
    r"\sqrt{N/w_2}\,W_{ii}",
    "(3.2) applies h_d to √(N/w₂) M_ii, so g_d must be the density of that. Otherwise N times the variance "
    "of a transformed diagonal entry is not the w₂ of Theorem 5.3. The two agree if w₂ = 1.",
    affects=["jcl:C.2-Sij", "jcl:C.44", "jcl:C.2-total-shift"],
)
multiplicative_overlap = Erratum(
    "The overlap is that of the other singular vector",
    "Theorem 3.5",
    r"\frac{(\lambda_g)_\ell + d_0}{(\lambda_g)_\ell \cdot ((\lambda_g)_\ell + 1)}",
    r"\frac{d_0 (1 + (\lambda_g)_\ell)}{(\lambda_g)_\ell \cdot ((\lambda_g)_\ell + d_0)}",
    "The overlap has the form of Theorem 3.4. The printed one is that of a spiked mean's right vector.",
)
optimal_function = Erratum(
    "The optimal function lacks a factor √ω",
    "Theorem 5.3",
    r"\left(\frac{2\sqrt{F_{g,d}}}{w_2} - \sqrt{F_g} \right) x",
    r"\sqrt{\omega} \left(\frac{2\sqrt{F_{g,d}}}{w_2} - \sqrt{F_g} \right) x",
    "The statistic (4.21) has the factor, so the test and its error stand.",
)
sign_of_tau_0 = Erratum(
    "τ₀ has the wrong sign",
    "Remark 5.7",
    r"+ \frac{\tau_0(\tilde{f})}{2}",
    r"- \frac{\tau_0(\tilde{f})}{2}",
    "It is subtracted in Theorem 5.5, and in the next line of the remark.",
)

# Slips.

erfc_factor = slip(
    "The definition of erfc lacks its factor",
    "(1.9)",
    r"\int_x^\infty",
    r"\frac{2}{\sqrt{\pi}} \int_x^\infty",
    "Every test error in the paper is right with the usual erfc, which is 1 at 0.",
)
error_decreases = slip(
    "The error decreases with k₂ − k₁",
    "Section 1, below (1.11)",
    r"\text{increasing}",
    r"\text{decreasing}",
    "Theorem 4.2 has it right. The counterexample gives the error's derivative in k₂.",
)
snr_in_statistic = slip(
    "λ stands for ω",
    "(4.21)",
    r"\lambda",
    r"\omega",
    "The statistic depends on the alternative's ω alone. Theorem 4.5 has λ = ω, so it stands.",
)
snr_in_function = slip(
    "λ stands for ω",
    "Theorem 5.6",
    r"\frac{2\lambda}{d_0}",
    r"\frac{2\omega}{d_0}",
    "The statistic (4.26) has ω.",
)
fisher_digit = slip(
    "The last digit of F_g",
    "Appendices A.1.1 and A.2.1",
    "2.50810",
    "2.50819",
    "F_g = 2.508185…. The thresholds that are quoted from it stand.",
)
_BRANCH = (
    "This is a convention: the root is meant to change sign across the bulk. The principal root is right "
    "above the bulk, where the outliers lie, and not below it."
)
semicircle_branch = slip(
    "The branch of the root is not stated", "(B.1)", r"\sqrt{z^2 - 4}", r"\sqrt{z - 2} \sqrt{z + 2}", _BRANCH
)
marchenko_pastur_branch = slip(
    "The branch of the root is not stated",
    "(B.2)",
    r"\sqrt{(1 - d_0 - z)^2 - 4d_0z}",
    r"\sqrt{z - d_-} \sqrt{z - d_+}",
    _BRANCH,
)
missing_identity = slip(
    "The factor is I + T(z)",
    "(B.9)",
    r"(X^TX - zI)T(z)",
    r"(X^TX - zI)(I + T(z))",
    "The same goes for det T(z) = 0 below. The conclusion, that −1 is an eigenvalue of T(z), stands.",
)
wrong_resolvent = slip(
    "K and 𝒦 have the other resolvent",
    "Appendix B.6.1, above Lemma B.8",
    "(QQ^T - zI)",
    "(Q^TQ - zI)",
    "As printed, the products exist only if M = N. Lemma B.8 and (B.31) hold for the corrected K and 𝒦.",
)
correlation_twice = slip(
    "The correlation is counted twice",
    "(B.45)",
    r"w_{\mathbf{AB}} \sigma(z) \frac{E_q}{\sqrt{V_q}}",
    r"w_{\mathbf{AB}} \sigma(z)",
    "E_q/√V_q is the value of w_AB for X and Q. The middle expression is right.",
)
swapped_matrices = slip(
    "A and B are swapped",
    "(B.47)",
    r"(\mathbf{AGB})_{ij}",
    r"(\mathbf{B}\mathcal{G}\mathbf{A}^T)_{ij}",
    "The sums expand the entry ji of A𝒢Bᵀ, which has the same bound.",
)
_BRACKET = (
    r"\left[(\mathbf{BG}^{(\mathbb{T})} \mathbf{A}^T)_{ab}"
    r" + z(G^{(\mathbb{T} \setminus b)})_{bb} (\mathbf{BG}^{(\mathbb{T})} \mathbf{B}^T)_{ab}"
)
missing_diagonal_entry = slip(
    "A factor is missing in the brackets",
    "Appendix B.6.3, operation (b)",
    _BRACKET + r" \right]",
    _BRACKET + r" (\mathbf{BG}^{(\mathbb{T})} \mathbf{A}^T)_{bb} \right]",
    "It is missing from the expansion of (B𝒢Aᵀ)_ab, and twice where that is used. It is a diagonal entry, "
    "so the count of off-diagonal entries stands.",
)
stray_vector = slip(
    "x(m) stands for u(m)", "(C.6)", r"\mathbf{x}(m)", r"\mathbf{u}(m)", "The proof below it has u(m)."
)
wrong_transform = slip(
    "s stands for the semicircle's transform",
    "(C.9)",
    "s(z)",
    "s_{sc}(z)",
    "Elsewhere s is the Marchenko–Pastur law's. The lines that follow have the semicircle's.",
)
wrong_form = slip(
    "The θ²λ term has the wrong form",
    "(C.19)",
    r"\theta^2 \lambda \langle \mathbf{u}, G(\theta) X \mathbf{v} \rangle",
    r"\theta^2 \lambda \langle \mathbf{u}, G(\theta) \mathbf{u} \rangle",
    "The term's other factor vanishes in the limit, so (C.25) stands.",
)
wrong_index = slip("The sum is over b", "(C.35)", r"\sum_{c=1}^M", r"\sum_{b=1}^M", "(C.36) sums over b.")
misplaced_factor = slip(
    "(1 + θγ)² multiplies 𝔰 alone",
    "(C.40)",
    r"(1 + \theta\gamma)^2 z (1 + \mathbf{s}(z))",
    r"z (1 + (1 + \theta\gamma)^2 \mathbf{s}(z))",
    "(C.41) has it right.",
)
missing_dimension = slip(
    "The middle line lacks a factor M",
    "(C.80)",
    r"(0)) - \int_{d_-}^{d_+}",
    r"(0)) - M \int_{d_-}^{d_+}",
    "The last line has it.",
)
missing_profile_term = slip(
    "The term (C.72) is left out",
    "(C.83)",
    "+ o(1)",
    r"- \frac{\lambda(G^H - F_g)k}{2\pi i} \oint_{\Gamma} f(z)"
    r" \frac{\partial}{\partial z}(zs(z) + 1) dz + o(1)",
    "The right side is the change from A(1) on, and the left side starts at A(0). (C.85) has both terms.",
)
square_of_resolvent = slip(
    "R² sums over the Greek indices too",
    "(C.89)",
    r"(R(\theta)^2)_{a\alpha}",
    r"\sum_b R_{ab}(\theta) R_{b\alpha}(\theta)",
    "Only the sum over the Latin indices is the derivative in z that the next line has.",
)

# Likely faults of the transcription.

exponent = transcription(
    "A factor has moved into the exponent",
    "(A.3), (A.15)",
    r"e^{4\sqrt{3}x(\sqrt{3}-2x)}",
    r"e^{4\sqrt{3}x}(\sqrt{3}-2x)",
)
short_root = transcription(
    "The root covers all three terms",
    "Appendix A.1.4",
    r"\sqrt{-\log(1-\lambda)} + \left(\frac{2}{w_2} - 1\right)\lambda"
    r" + \left(\frac{1}{w_4 - 1} - \frac{1}{2}\right)\lambda^2",
    r"\sqrt{-\log(1-\lambda) + \left(\frac{2}{w_2} - 1\right)\lambda"
    r" + \left(\frac{1}{w_4 - 1} - \frac{1}{2}\right)\lambda^2}",
)
pi_outside = transcription(
    "π belongs under the root", "Appendix A.2.1", r"\sqrt{2(1-a^2)}\pi", r"\sqrt{2(1-a^2)\pi}"
)
complement = transcription(
    "The bound is on the complement", "Definition B.1", r"\mathbb{P}(\Omega)", r"\mathbb{P}(\Omega^c)"
)
fraktur = transcription(
    "One 𝔰 stands for s",
    "(B.28)",
    r"z \mathfrak{s}(z) \mathfrak{s}(z)^2",
    r"z s(z) \mathfrak{s}(z)^2",
    "(B.46) has it right.",
)
greek_index_of_r = transcription("α stands for a", "(B.36)", r"R_{\alpha\alpha}", r"R_{\alpha a}")
greek_index_of_h = transcription(
    "α stands for a", "(C.128)", r"H_{\alpha\alpha}", r"H_{\alpha a}", "(C.127) has it right."
)
