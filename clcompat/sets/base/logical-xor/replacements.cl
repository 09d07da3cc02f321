//@ sub_group_non_uniform_\w+_logical_xor
return $name(a != 0);
