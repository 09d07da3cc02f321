// Where the language needs a constant, the answer is not left to the optimiser.
#define __builtin_constant_p(REST...) __builtin_choose_expr(__builtin_constant_p(REST), 1, 0)
