//! spirule's rule language, its compiler and its evaluator.
