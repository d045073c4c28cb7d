// The exception also passes through the C flavour, whose own errors are not exceptions.
// contract-abi: 5.5 5.4 5.3 5.2 5.1
// contract-flavour: c
#include "host_exception.cpp"
