"""How every linear programme is set up."""

import highspy


def new_model() -> highspy.Highs:
    """Return an empty, silent HiGHS model at its tightest tolerances."""
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("primal_feasibility_tolerance", 1e-10)
    model.setOptionValue("dual_feasibility_tolerance", 1e-10)
    model.setOptionValue("small_matrix_value", 1e-12)  # smaller coefficients are dropped
    model.setOptionValue("presolve", "off")  # it costs more than it saves, and loses warm starts
    return model
