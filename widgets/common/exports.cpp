#include "widgets/common/exports.h"

#include "model/io/loading.h"
#include "model/qt/strings.h"
#include "model/report/render/render.h"
#include "widgets/common/file_dialogs.h"

#include <QAction>
#include <QApplication>
#include <QBuffer>
#include <QClipboard>
#include <QPainter>
#include <QPdfWriter>

namespace ks {
namespace {

using Draw = std::function<void(QPaintDevice&)>;

QString fileNameFor(const QWidget& widget, const QString& suffix) {
    return widget.accessibleName().toLower().replace(' ', '-') + '.' + suffix;
}

void writePng(QBuffer& file, const QWidget& frame, const Draw& draw) {
    constexpr int kScale = 2; // Sharp on a slide, and on a dense screen.
    QImage image(frame.size() * kScale, QImage::Format_RGB32);
    image.setDevicePixelRatio(kScale);
    draw(image);
    image.save(&file, "PNG");
}

void writePdf(QBuffer& file, const QWidget& frame, const Draw& draw) {
    QPdfWriter pdf(&file);
    pdf.setCreator("Kernelscope");
    pdf.setResolution(frame.logicalDpiX()); // A pixel is a dot, so that text has the size that it was laid out for.
    pdf.setPageSize(QPageSize(QSizeF(frame.size()) / frame.logicalDpiX(), QPageSize::Inch, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    draw(pdf);
}

} // namespace

Exporter& Exporter::instance() {
    static auto* exporter = new Exporter(QApplication::instance());
    return *exporter;
}

Job& Exporter::freshJob() {
    return m_jobs.add([this](const QString& message) { emit failed(message); });
}

void Exporter::save(QWidget* parent, const QString& title, const QString& suggestedName,
                    const std::function<void(const Path&)>& write) {
    askWhereToSave(parent, title, suggestedName, [this, write](const QString& path) {
        emit reported("Saving " + path + "…");
        freshJob().start(
            [write, path, guard = guard()](const Progress&) {
                guard().claim(path.toStdString());
                write(path.toStdString());
                return path;
            },
            [this](const QString& written) { emit reported("Saved " + written); });
    });
}

std::function<OutputGuard()> Exporter::guard() const {
    return [open = openFiles ? openFiles() : std::vector<Path>()] {
        OutputGuard made;
        for (const Path& path : open) made.protect(filesBehind(path));
        return made;
    };
}

void Exporter::copy(const std::function<std::string()>& makeText) {
    freshJob().start([makeText](const Progress&) { return qs(makeText()); },
                     [](const QString& text) { QApplication::clipboard()->setText(text); });
}

void offerTableExports(QWidget& view, const std::function<Table()>& shown) {
    struct Choice {
        QString name, suffix;
        Medium medium;
    };
    const Choice kinds[] = {{"CSV", "csv", kCsv}, {"Markdown", "md", kMarkdown}};
    for (const Choice& kind : kinds) {
        view.addAction("Copy table as " + kind.name, &view, [shown, kind] {
            Exporter::instance().copy([table = shown(), kind] { return rendered(table, kind.medium); });
        });
    }
    for (const Choice& kind : kinds) {
        view.addAction("Save table as " + kind.name + "…", &view, [&view, shown, kind] {
            Exporter::instance().save(
                &view, "Save the table", fileNameFor(view, kind.suffix),
                [table = shown(), kind](const Path& path) { writeAtomically(path, rendered(table, kind.medium)); });
        });
    }
}

void offerPictureExports(QWidget& chart, QWidget& frame, const Draw& draw) {
    const Draw paint = draw ? draw : [&frame](QPaintDevice& device) {
        QPainter painter(&device);
        frame.render(&painter);
    };
    for (const auto& kind : {std::pair("PNG", &writePng), std::pair("PDF", &writePdf)}) {
        chart.addAction(QString("Save chart as %1…").arg(kind.first), &chart, [&chart, &frame, paint, kind] {
            QBuffer file;
            file.open(QIODevice::WriteOnly);
            kind.second(file, frame, paint);
            Exporter::instance().save(
                &chart, "Save the chart", fileNameFor(chart, QString(kind.first).toLower()),
                [bytes = file.data().toStdString()](const Path& path) { writeAtomically(path, bytes); });
        });
    }
    chart.setContextMenuPolicy(Qt::ActionsContextMenu);
}

} // namespace ks
