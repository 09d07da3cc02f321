//@ bitselect\((half|float|double)
return as_$G(bitselect(as_$U(a), as_$U(b), as_$U(c)));
