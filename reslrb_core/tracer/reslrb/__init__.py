"""The ResLRB gradient estimator.

Beresna and Fiume, "Stochastic Graph Compression for Constant-Memory Differentiable Light Tracing",
SIGGRAPH Asia 2026 Technical Communications. docs/estimator.md derives the equations, whose numbers
are ours.

A light path connects to the sensor at each vertex i, and splats the value C_i at the position u_i.
To first order the loss is then L = sum_i l(u_i, C_i), where l reads the adjoint image.

    (1) reservoir.py, primal.py   Keep one connection I, with P(I) = w_I / W and W = sum_i w_i.
                                  Then E[(W / w_I) l(u_I, C_I)] = L.
    (2) replay.py                 C_I is a product of weights f_k, so dC_I = C_I sum_k d log f_k.
                                  Each vertex gives its own term: the detached form.
    (3) tangents.py               A vertex that moves, the pivot, changes the rest of the path only
                                  by q = (slide, turn, turn). The primal pass carries d(ray_I)/dq.
    (4) replay.py                 The pivot gives (dl/dq) . dq / P(pivot): the attached form.

terms.py holds what is differentiated, which forward.py shares. No graph outlives its vertex, so
memory does not depend on the depth of a path.

Limits: visibility edges have no derivative, the two reservoirs add variance where a path has
several connections or moving vertices, and no medium scatters.
"""
