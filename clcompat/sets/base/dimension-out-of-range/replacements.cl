//@ get_(global_size|(enqueued_)?local_size|num_groups)
return a == 0 ? $name(0) : a == 1 ? $name(1) : a == 2 ? $name(2) : 1;

//@ get_(global_id|global_offset|group_id|local_id)
return a == 0 ? $name(0) : a == 1 ? $name(1) : a == 2 ? $name(2) : 0;
