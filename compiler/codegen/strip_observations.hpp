#pragma once

// The folds and reads that a chain's steps make in passing.

#include "compiler/codegen/kernel_signature.hpp"

namespace gcac::codegen {

// The members of a chain's State.
std::string layer_name(KernelSignature& signature, const strategy::Layer& layer);
std::string term_name(std::size_t fold, std::size_t bit);
std::string term_type(const strategy::StripChain& chain, std::size_t fold);

// Where each body of the chain has its uniforms. An observation's begin with those that the runtime fills in.
std::vector<int> hosts_of_bodies(const strategy::StripChain& chain);

// The struct Totals, and observe() and report(). Nothing may have asked for an observation's uniforms yet.
void write_observations(Writer& code, KernelSignature& signature, const strategy::StripChain& chain);

}  // namespace gcac::codegen
