#include "model/report/query_report.h"

#include "model/core/text/json.h"
#include "model/core/text/text.h"

#include <algorithm>

namespace ks {
namespace {

Cell cellOfSql(const SqlValue& value) {
    constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;
    if (const auto* whole = std::get_if<std::int64_t>(&value))
        return *whole >= -kLargestExact && *whole <= kLargestExact ? Cell(*whole) : Cell(std::to_string(*whole));
    if (const auto* real = std::get_if<double>(&value)) return *real;
    return textIn(value);
}

Json jsonOfSql(const SqlValue& value) {
    if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
    if (const auto* real = std::get_if<double>(&value)) return *real;
    const std::optional<std::string_view> text = textIn(value);
    return text ? Json(*text) : Json();
}

Format formatOfColumn(const QueryResult& result, std::size_t column) {
    const auto has = [&]<class T>(const T& /*type*/) {
        return std::ranges::any_of(result.rows,
                                   [&](const auto& row) { return std::holds_alternative<T>(row[column]); });
    };
    return has(std::string()) ? Format::Text : has(double()) ? Format::Number : Format::Count;
}

struct SchemaRow {
    std::string table, column, type, help;
};

} // namespace

Table tableOf(const std::shared_ptr<const QueryResult>& result) {
    using Values = std::vector<SqlValue>;
    std::vector<Column<Values>> columns;
    for (std::size_t i = 0; i < result->columns.size(); ++i) {
        const std::string name = result->columns[i].empty() ? fmt::format("column {}", i + 1) : result->columns[i];
        columns.push_back(
            {{name, name, formatOfColumn(*result, i)}, [i](const Values& row) { return cellOfSql(row[i]); }});
    }
    return {sharedMember(result, &QueryResult::rows), columns};
}

Report queryReport(const std::shared_ptr<const QueryResult>& result, Medium medium) {
    Report report;
    if (medium != kJson) {
        report.addRows(tableOf(result)).alsoCsv();
        if (result->rows.empty() && !result->isTruncated) report.addSentence("No row matches.");
        if (result->isTruncated) report.addSentence("There are more rows; raise --limit to see them.");
        return report;
    }
    const auto rowAt = [result](std::size_t index) {
        Json row = Json::array();
        for (const SqlValue& value : result->rows[index]) row.push_back(jsonOfSql(value));
        return row;
    };
    report.addValue("columns", Cell::structure(Json(result->columns)));
    Report::Block& rows = report.add(Report::Lists{result->rows.size(), rowAt}).named("rows");
    if (result->isTruncated) rows.leftOut.reset();
    return report;
}

Report schemaReport(const Catalogue& catalogue) {
    const std::vector<Column<SchemaRow>> columns = {{{"", "table"}, &SchemaRow::table},
                                                    {{"Column", "column"}, &SchemaRow::column},
                                                    {{"Type", "type"}, &SchemaRow::type},
                                                    {{"Holds", "description"}, &SchemaRow::help}};
    Report report;
    std::vector<SchemaRow> all;
    for (const Relation& relation : catalogue.relations) {
        std::vector<SchemaRow> own;
        own.reserve(relation.fields.size());
        for (const SqlField& field : relation.fields)
            own.push_back({relation.name, field.name, nameOf(field.type), field.help});
        std::ranges::copy(own, std::back_inserter(all));
        report.add(Report::Title{relation.name + ": " + relation.help});
        report.addRows({std::move(own), columns});
    }
    report.addRows({std::move(all), columns}).only(kCsv).named("columns");
    const std::vector<Column<SqlFunction>> functions = {{{"Function", "function"}, &SqlFunction::usage},
                                                        {{"Gives", "description"}, &SqlFunction::help}};
    report.addRows({std::vector(std::begin(kSqlFunctions), std::end(kSqlFunctions)), functions}).named("functions");
    return report;
}

} // namespace ks
