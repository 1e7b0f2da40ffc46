// Validates modules with one validator, each on a thread of its own, or together as a pipeline.
// Usage: validate TARGET [--json] [--pipeline] FILE.spv...
#include <spirule.h>

#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

struct File {
    std::string name;
    std::vector<uint32_t> words;
};

File read(const std::string &name) {
    std::ifstream stream(name, std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(stream), {});
    File file{name, std::vector<uint32_t>(bytes.size() / sizeof(uint32_t))};
    if (!file.words.empty()) {
        std::memcpy(file.words.data(), bytes.data(), file.words.size() * sizeof(uint32_t));
    }
    return file;
}

std::vector<spirule_report *> validate_each(const spirule_validator *validator, const std::vector<File> &files) {
    std::vector<spirule_report *> reports(files.size());
    std::vector<std::thread> threads;
    for (size_t at = 0; at < files.size(); ++at) {
        threads.emplace_back([&, at] {
            const File &file = files[at];
            reports[at] = spirule_validate(validator, file.name.c_str(), file.words.data(), file.words.size());
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
    return reports;
}

std::vector<spirule_report *> validate_together(const spirule_validator *validator, const std::vector<File> &files) {
    std::vector<spirule_module> stages;
    for (const File &file : files) {
        stages.push_back({file.name.c_str(), file.words.data(), file.words.size()});
    }
    std::vector<spirule_report *> reports(files.size());
    spirule_validate_pipeline(validator, stages.data(), stages.size(), reports.data());
    return reports;
}

void print(const std::string &name, const spirule_report *report) {
    for (size_t at = 0; at < spirule_report_count(report); ++at) {
        const spirule_diagnostic *it = spirule_report_diagnostic(report, at);
        std::cout << name << ": " << (it->severity == SPIRULE_ERROR ? "error" : "warning") << '[' << it->rule
                  << "]: " << it->message << '\n';
        if (it->instruction != SPIRULE_NO_INSTRUCTION) {
            std::cout << "  at " << it->instruction << ": " << it->instruction_text << '\n';
        }
        if (it->source_file != nullptr) {
            std::cout << "  from " << it->source_file << ':' << it->source_line << ':' << it->source_column << '\n';
        }
        if (it->help != nullptr) {
            std::cout << "  help: " << it->help << '\n';
        }
        std::cout << "  rule: " << it->check << '\n' << "  see: " << (it->url != nullptr ? it->url : "-") << '\n';
    }
}

} // namespace

int main(int argc, char **argv) {
    if (argc < 3) {
        std::cerr << "spirule " << spirule_version() << "\nusage: validate TARGET [--json] [--pipeline] FILE.spv...\n";
        return 2;
    }
    const spirule_option options[] = {{"target-env", argv[1]}};
    char *error = nullptr;
    const std::unique_ptr<spirule_validator, decltype(&spirule_validator_free)> validator(
        spirule_validator_new(options, 1, &error), spirule_validator_free);
    if (!validator) {
        std::cerr << error << '\n';
        spirule_error_free(error);
        return 2;
    }

    bool as_json = false;
    bool as_pipeline = false;
    std::vector<File> files;
    for (const std::string &argument : std::vector<std::string>(argv + 2, argv + argc)) {
        if (argument == "--json") {
            as_json = true;
        } else if (argument == "--pipeline") {
            as_pipeline = true;
        } else {
            files.push_back(read(argument));
        }
    }

    const auto reports = as_pipeline ? validate_together(validator.get(), files) : validate_each(validator.get(), files);
    bool all_valid = true;
    for (size_t at = 0; at < files.size(); ++at) {
        if (as_json && reports[at] != nullptr) {
            std::cout << spirule_report_json(reports[at]) << '\n';
        } else {
            print(files[at].name, reports[at]);
        }
        all_valid = spirule_report_valid(reports[at]) && all_valid;
        spirule_report_free(reports[at]);
    }
    return all_valid ? 0 : 1;
}
