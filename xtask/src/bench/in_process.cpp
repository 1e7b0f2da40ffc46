// Times spirule's C library beside SPIRV-Tools', on the same modules. Each validator is made once.
// Usage: in_process TARGET ROUNDS compat|default FILE...
// It prints the least seconds of a round for SPIRV-Tools, and then for spirule.
#include <spirule.h>
#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

using Words = std::vector<uint32_t>;

static Words read_words(const char *path) {
    Words words(std::filesystem::file_size(path) / sizeof(uint32_t));
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char *>(words.data()), static_cast<std::streamsize>(words.size() * sizeof(uint32_t)));
    return words;
}

// A validator that refuses a module may have stopped early, so its time would mean nothing.
template <class Accepts> static double seconds(const std::vector<Words> &modules, Accepts accepts) {
    const auto start = std::chrono::steady_clock::now();
    if (!std::all_of(modules.begin(), modules.end(), accepts)) {
        std::cerr << "a module was refused\n";
        std::exit(1);
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int count, char **arguments) {
    spv_target_env target{};
    if (count < 5 || !spvParseTargetEnv(arguments[1], &target)) {
        std::cerr << "usage: in_process TARGET ROUNDS compat|default FILE...\n";
        return 2;
    }
    std::vector<Words> modules;
    std::transform(arguments + 4, arguments + count, std::back_inserter(modules), read_words);

    const spirule_option options[] = {{"target-env", arguments[1]}, {"compat", nullptr}};
    spirule_validator *validator = spirule_validator_new(options, std::string(arguments[3]) == "compat" ? 2 : 1, nullptr);
    spv_context context = spvContextCreate(target);
    const auto theirs = [&](const Words &words) {
        return spvValidateBinary(context, words.data(), words.size(), nullptr) == SPV_SUCCESS;
    };
    const auto ours = [&](const Words &words) {
        spirule_report *report = spirule_validate(validator, nullptr, words.data(), words.size());
        const bool is_valid = spirule_report_valid(report);
        spirule_report_free(report);
        return is_valid;
    };

    double least_theirs = 1e9, least_ours = 1e9;
    for (int round = std::stoi(arguments[2]); round > 0; round--) {
        least_theirs = std::min(least_theirs, seconds(modules, theirs));
        least_ours = std::min(least_ours, seconds(modules, ours));
    }
    std::cout << least_theirs << ' ' << least_ours << '\n';
    spvContextDestroy(context);
    spirule_validator_free(validator);
}
