# GenomeTools runs a script against its bindings for genome annotations.
packages=genometools
workload() { host gt genes.lua; }
