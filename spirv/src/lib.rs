//! SPIR-V modules for spirule: grammar, reader, assembler, disassembler and facts.
