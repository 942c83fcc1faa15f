package dev.tidemark.cli;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.testing.Warehouse;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

import static io.trino.spi.StandardErrorCode.GENERIC_INTERNAL_ERROR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestFollowedName
{
    @Test
    void testNameThatGoesAndComesBack(@TempDir Path folder)
    {
        Warehouse warehouse = Warehouse.inFolder(folder.resolve("lake"));
        Catalog catalog = warehouse.catalog();
        warehouse.create("plant.other", "id INT");
        Warehouse.inFolder(folder.resolve("elsewhere")).create("plant.machine", "id INT");
        TableName name = new TableName("plant", "machine");
        Table table = catalog.registerTable(name, "file://" + folder.resolve("elsewhere/plant.db/machine"));
        List<String> warnings = new ArrayList<>();
        FollowedName followed = new FollowedName(catalog, table, Duration.ZERO, warnings::add);
        TrinoException failure = new TrinoException(GENERIC_INTERNAL_ERROR, "rolled back");

        followed.checkWhenDue();
        assertThat(warnings).isEmpty();
        assertThat(followed.explain(failure)).isSameAs(failure);

        catalog.unregisterTable(name);
        followed.checkWhenDue();
        followed.checkWhenDue();
        assertThat(warnings).singleElement().asString().contains("no table plant.machine any more");
        assertThat(followed.explain(failure)).hasMessageContaining("start again with its new name");

        warehouse.create("plant.machine", "id INT");
        assertThatThrownBy(followed::checkWhenDue).hasMessageContaining("now means the table at");
    }
}
