// No option turns -Werror off, and "warning" for everything would enable hundreds more.
#pragma clang diagnostic ignored "-Weverything"
#pragma clang diagnostic warning "-W#warnings"
#pragma clang diagnostic warning "-Wimplicit-function-declaration"
