package dev.tidemark.trino.system;

import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static org.assertj.core.api.Assertions.assertThat;

final class TestListing
{
    @Test
    void testRowsComeInPagesOfAtMost1024()
            throws IOException
    {
        assertThat(pageSizes(0)).isEmpty();
        assertThat(pageSizes(1024)).containsExactly(1024);
        assertThat(pageSizes(2050)).containsExactly(1024, 1024, 2);
    }

    @Test
    void testFirstColumnOfANameWins()
    {
        Listing<String> listing = new Listing<>(() -> List.of("a")).text("done", item -> item).hideFollowing().bigint("DONE", _ -> 1L).bigint("files", _ -> 1L);
        assertThat(listing.columns()).extracting(ColumnMetadata::getType).containsExactly(VARCHAR, BIGINT);
        assertThat(listing.columns()).extracting(ColumnMetadata::isHidden).containsExactly(false, true);
    }

    private static List<Integer> pageSizes(int rows)
            throws IOException
    {
        List<Integer> sizes = new ArrayList<>();
        try (ConnectorPageSource source = new Listing<>(() -> Collections.nCopies(rows, 7)).integer("n", item -> item).read(TupleDomain.all())) {
            while (!source.isFinished()) {
                sizes.add(source.getNextSourcePage().getPositionCount());
            }
        }
        return sizes;
    }
}
