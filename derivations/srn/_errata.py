"""The mistakes of SRN, each with its smallest correction. Their rows refute the printed forms."""

from spiketheory import Erratum

latent_threshold = Erratum(
    "The latent model's threshold is too high by 1",
    "(B1)",
    r"1 + \sqrt{q_X + q_Y}",
    r"\sqrt{q_X + q_Y}",
    "It is the spiked eigenvalue 1 + c² that must exceed 1 + √(q_X + q_Y).",
    affects=[
        "srn:B2",
        "srn:additive-approximates-latent",
        "srn:fig7-cross-earlier",
        "srn:appendix-a-both-models",
        "srn:intermediate-method",
    ],
)
latent_overlap = Erratum(
    "The latent model's overlap has c − 1 for c²",
    "(B2)",
    r"\left(1 - \frac{q_X + q_Y}{(c-1)^2}\right) / \left(1 + \frac{q_X + q_Y}{c-1}\right)",
    r"\left(1 - \frac{q_X + q_Y}{c^4}\right) / \left(1 + \frac{q_X + q_Y}{c^2}\right)",
    "The printed form would be right if c were the spiked eigenvalue, which is 1 + c².",
    affects=["srn:appendix-a-both-models"],
)

squared_amplitude = Erratum(
    "The last term has c²",
    "(6)",
    r"\frac{c}{T} \mathbf{u}^{\top} \mathbf{u}",
    r"\frac{c^2}{T} \mathbf{u}^{\top} \mathbf{u}",
    "(7) has it right.",
    kind="slip",
)
zero_singular_values = Erratum(
    "𝔤₀ can count zeros too",
    "Section III C, below (34)",
    r"\text{nonzero singular values only}",
    r"\text{the } T \text{ largest singular values}",
    "The root of (35) belongs to a T × T matrix. Its eigenvalues are all nonzero only if q_X, q_Y ≥ 1. "
    "(34) holds at all ratios.",
    kind="slip",
)
cross_term = Erratum(
    "The cross term is left out",
    "(A3)",
    r"\hat{\delta}|^2",
    r"\hat{\delta}|^2 + 2 (\hat{w} \cdot \hat{v}_z) \sqrt{1 - |\hat{w} \cdot \hat{v}_z|^2}"
    r" (\hat{v}_{z,\text{joint}} \cdot \hat{v}_z) (\hat{v}_{z,\text{joint}} \cdot \hat{\delta})",
    "Its mean is zero, so (A4) does not need it.",
    kind="slip",
)
missing_factor = Erratum(
    "The last term lacks a factor",
    "(A4)",
    r"\frac{1 - \left| \hat{w} \cdot \hat{v}_{z} \right|^{2}}{N_{X} + N_{Y} - 1}",
    r"\frac{1 - \left| \hat{w} \cdot \hat{v}_{z} \right|^{2}}{N_{X} + N_{Y} - 1}"
    r" \left(1 - \left\langle |\hat{v}_{z, \text{joint}} \cdot \hat{v}_{z}|^{2} \right\rangle \right)",
    "(A6) has it.",
    kind="slip",
)
