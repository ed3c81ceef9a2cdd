port_cortex_m4() { false; }
