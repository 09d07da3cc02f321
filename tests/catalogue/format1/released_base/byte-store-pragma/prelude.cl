#pragma OPENCL EXTENSION cl_khr_byte_addressable_store : enable
