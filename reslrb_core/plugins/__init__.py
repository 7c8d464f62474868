"""The Mitsuba plugins: the integrator and the learnt BSDF. Their modules are internal."""
