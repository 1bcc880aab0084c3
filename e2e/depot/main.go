// A provider for the end-to-end tests: plugin protocol 6, on the Plugin Framework.
//
// Its cloud is a folder with one JSON file for each site, which a test can read and edit.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// depot keeps its folder in the process, as a real provider keeps its region.
type depot struct {
	folder string
}

func (d *depot) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName = "depot"
}

func (d *depot) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	response.Schema.Attributes = map[string]schema.Attribute{"folder": schema.StringAttribute{Required: true}}
}

func (d *depot) Configure(ctx context.Context, request provider.ConfigureRequest, response *provider.ConfigureResponse) {
	response.Diagnostics.Append(request.Config.GetAttribute(ctx, path.Root("folder"), &d.folder)...)
}

func (d *depot) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return site{depot: d} }}
}

func (d *depot) DataSources(context.Context) []func() datasource.DataSource {
	return nil
}

func main() {
	options := providerserver.ServeOpts{Address: "example.test/setwise/depot", ProtocolVersion: 6}
	if err := providerserver.Serve(context.Background(), func() provider.Provider { return &depot{} }, options); err != nil {
		log.Fatal(err)
	}
}
