//! The virtual machine of bpvm.
