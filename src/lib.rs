//! An embeddable virtual machine for Blueprint-style visual scripts.
