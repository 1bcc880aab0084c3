package main

import (
	"context"
	"encoding/json"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// site has the same kind of element in every kind of collection.
//
// Its attribute `fault` makes it misbehave: "lie" plans a target that nobody configured, "crash" panics in
// an update, and "hang" makes an update wait until the engine stops it.
type site struct {
	depot *depot
}

func (s site) Metadata(_ context.Context, _ resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = "depot_site"
}

func (s site) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	fields := map[string]schema.Attribute{
		"name":   schema.StringAttribute{Optional: true},
		"target": schema.StringAttribute{Required: true},
		"weight": schema.NumberAttribute{Optional: true},
		"serial": schema.StringAttribute{Computed: true},
	}
	element := schema.NestedAttributeObject{Attributes: fields}
	response.Schema.Attributes = map[string]schema.Attribute{
		"name":   schema.StringAttribute{Required: true},
		"fault":  schema.StringAttribute{Optional: true},
		"token":  schema.StringAttribute{Optional: true, WriteOnly: true},
		"extra":  schema.DynamicAttribute{Optional: true},
		"set":    schema.SetNestedAttribute{Optional: true, NestedObject: element},
		"list":   schema.ListNestedAttribute{Optional: true, NestedObject: element},
		"map":    schema.MapNestedAttribute{Optional: true, NestedObject: element},
		"single": schema.SingleNestedAttribute{Optional: true, Attributes: fields},
	}
	response.Schema.Blocks = map[string]schema.Block{
		"set_block":  schema.SetNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: fields}},
		"list_block": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: fields}},
	}
}

func (s site) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	if !request.Plan.Raw.IsNull() && text(request.Plan.Raw, "fault") == "lie" {
		target := path.Root("list").AtListIndex(0).AtName("target")
		response.Diagnostics.Append(response.Plan.SetAttribute(ctx, target, "elsewhere")...)
	}
}

func (s site) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	report(&response.Diagnostics, s.store(ctx, request.Plan.Raw, &response.State))
}

func (s site) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	data, err := os.ReadFile(s.file(request.State.Raw, ".json"))
	if err == nil {
		siteType := request.State.Schema.Type().TerraformType(ctx)
		response.State.Raw, err = tftypes.ValueFromJSONWithOpts(data, siteType, tftypes.ValueFromJSONOpts{})
	}
	report(&response.Diagnostics, err)
}

func (s site) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	switch text(request.Plan.Raw, "fault") {
	case "crash":
		panic("the site asked for it")
	case "hang":
		report(&response.Diagnostics, os.WriteFile(s.file(request.Plan.Raw, ".pid"), []byte(strconv.Itoa(os.Getpid())), 0o600))
		<-ctx.Done()
		report(&response.Diagnostics, errors.New("the update was stopped in good order"))
	default:
		report(&response.Diagnostics, s.store(ctx, request.Plan.Raw, &response.State))
	}
}

func (s site) Delete(_ context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	report(&response.Diagnostics, os.Remove(s.file(request.State.Raw, ".json")))
}

// store fills in what the plan left unknown, and writes the site to the cloud and the state.
func (s site) store(ctx context.Context, planned tftypes.Value, state *tfsdk.State) error {
	known, err := tftypes.Transform(planned, func(_ *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if value.IsKnown() {
			return value, nil
		}
		return tftypes.NewValue(tftypes.String, "assigned"), nil
	})
	if err != nil {
		return err
	}
	data, err := json.Marshal(toJSON(known, state.Schema.Type().TerraformType(ctx)))
	if err != nil {
		return err
	}
	state.Raw = known
	if err := os.MkdirAll(s.depot.folder, 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.file(known, ".json"), data, 0o600)
}

func (s site) file(value tftypes.Value, extension string) string {
	return filepath.Join(s.depot.folder, text(value, "name")+extension)
}

func report(diagnostics *diag.Diagnostics, err error) {
	if err != nil {
		diagnostics.AddError("The depot failed", err.Error())
	}
}

// text is a string attribute of an object; empty if it is null or unknown.
func text(object tftypes.Value, name string) string {
	var members map[string]tftypes.Value
	var result string
	if object.As(&members) != nil || members[name].As(&result) != nil {
		return ""
	}
	return result
}

// toJSON gives a known value in the form of a state, where a dynamic value stands beside its type.
func toJSON(value tftypes.Value, declared tftypes.Type) any {
	if value.IsNull() {
		return nil
	}
	if declared.Is(tftypes.DynamicPseudoType) {
		return map[string]any{"type": value.Type(), "value": toJSON(value, value.Type())}
	}
	var members map[string]tftypes.Value
	var elements []tftypes.Value
	var number big.Float
	var flag bool
	var word string
	switch {
	case value.As(&members) == nil:
		result := map[string]any{}
		for name, member := range members {
			memberType := member.Type()
			if object, isObject := declared.(tftypes.Object); isObject {
				memberType = object.AttributeTypes[name]
			}
			result[name] = toJSON(member, memberType)
		}
		return result
	case value.As(&elements) == nil:
		result := []any{}
		for _, element := range elements {
			result = append(result, toJSON(element, element.Type()))
		}
		return result
	case value.As(&number) == nil:
		return json.Number(number.Text('f', -1))
	case value.As(&flag) == nil:
		return flag
	case value.As(&word) == nil:
		return word
	}
	return nil
}
